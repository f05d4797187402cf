#include "selector/changes.h"

#include "core/runner/make.h"
#include "selector/build_state.h"

struct Changes {
    World *world;
    const Store *store;
    Verifier *verifier;
    GHashTable *listed;
    Tree *tree;
    BuildState *build;
    GHashTable *by_run;
};

/* A run's facts, sorted out. The sets hold stored paths. */
typedef struct {
    const Run *run;
    GHashTable *tree; /* to the file's fact */
    GHashTable *consulted, *searched, *test_files, *arguments, *steering;
} Recorded;

static void run_changes_free(gpointer pointer)
{
    RunChanges *changes = pointer;
    g_ptr_array_unref(changes->paths);
    g_hash_table_unref(changes->copied);
    g_free(changes->doubt);
    g_free(changes);
}

Changes *changes_new(World *world, const Store *store, Verifier *verifier, GHashTable *listed)
{
    Changes *changes = g_new(Changes, 1);
    *changes = (Changes){world,
                         store,
                         verifier,
                         listed,
                         tree_read(world),
                         NULL,
                         g_hash_table_new_full(NULL, NULL, NULL, run_changes_free)};
    changes->build = build_state_new(world, store, changes->tree, listed);
    return changes;
}

void changes_free(Changes *changes)
{
    g_hash_table_unref(changes->by_run);
    build_state_free(changes->build);
    tree_free(changes->tree);
    g_free(changes);
}

static void recorded_clear(Recorded *recorded)
{
    GHashTable *tables[] = {recorded->tree,       recorded->consulted, recorded->searched,
                            recorded->test_files, recorded->arguments, recorded->steering};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recorded, recorded_clear)

static Recorded recorded_read(const Run *run)
{
    Recorded recorded = {run,
                         table_new(NULL),
                         table_new(NULL),
                         table_new(NULL),
                         table_new(NULL),
                         table_new(NULL),
                         table_new(NULL)};
    EACH_POINTER (const Fact, fact, run->facts) {
        if (fact->kind == FACT_SOURCE)
            g_hash_table_insert(recorded.tree, g_strdup(fact->subject), (gpointer)fact);
        else if (fact->kind == FACT_CONSULTED)
            set_add(recorded.consulted, fact->subject);
        else if (fact->kind == FACT_SEARCHED)
            set_add(recorded.searched, fact->subject);
        else if (fact->kind == FACT_TEST_FILE || fact->kind == FACT_MODULE)
            set_add(recorded.test_files, fact->subject);
        else if (fact->kind == FACT_ARGUMENT)
            set_add(recorded.arguments, fact->subject);
        else if (fact->kind == FACT_CONTENT)
            set_add(recorded.steering, fact->subject);
    }
    return recorded;
}

static char *steering_doubt(Changes *changes, const Run *run)
{
    EACH_POINTER (const Fact, fact, run->facts) {
        if ((!fact_is_of_path(fact) && fact->kind != FACT_MENTIONED) || verifier_holds(changes->verifier, fact))
            continue;
        if (fact->kind == FACT_MENTIONED)
            return g_strdup_printf("a variable that %s names has changed", fact->subject);
        return g_strdup_printf("%s has changed, and the runner reads it", fact->subject);
    }
    return NULL;
}

static bool is_named_in_steering(Changes *changes, const Recorded *recorded, const char *name)
{
    g_auto(GStrv) parts = g_strsplit_set(name, ".-+ ", -1);
    EACH_ENTRY (file, void, unused, recorded->steering) {
        bool has_all = true;
        for (char **part = parts; *part; part++)
            has_all &= !**part || g_ascii_isdigit(**part) ||
                       g_hash_table_contains(world_words(changes->world, file), *part);
        if (has_all)
            return true;
    }
    return false;
}

static bool is_alike(const char *left, const char *right)
{
    return !g_strcmp0(strrchr(path_base_name(left), '.'), strrchr(path_base_name(right), '.'));
}

/* Whether tests of the suite take files like this one from `folder`, as they do after a $(wildcard). */
static bool tests_use_its_like(Changes *changes, const Recorded *recorded, const char *folder,
                               const char *stored)
{
    bool is_root = g_str_equal(folder, ".");
    EACH_ENTRY (file, void, unused, recorded->arguments)
        if (is_alike(file, stored) &&
            (is_root ? !strchr(file, '/') && !strchr(stored, '/') : path_inside(folder, file) != NULL))
            return true;
    EACH_ENTRY (name, const GPtrArray, traces, changes->store->traces) {
        g_autoptr(GPtrArray) facts =
            traces->len && !is_root ? trace_facts(changes->store, traces->pdata[0]) : g_ptr_array_new();
        EACH_POINTER (const Fact, fact, facts)
            if (fact->kind == FACT_CONTENT && path_inside(folder, fact->subject) &&
                is_alike(fact->subject, stored))
                return true;
    }
    return false;
}

/* The nearest folder above the file that the runner listed, with only new folders in between; or NULL. */
static char *searched_folder_of(const Recorded *recorded, const char *stored)
{
    g_autofree char *folder = g_path_get_dirname(stored);
    while (!g_hash_table_contains(recorded->searched, folder)) {
        EACH_ENTRY (file, void, unused, recorded->tree)
            if (path_inside(folder, file))
                return NULL;
        if (word_in(folder, ". /"))
            return NULL;
        g_autofree char *inner = folder;
        folder = g_path_get_dirname(inner);
    }
    return g_steal_pointer(&folder);
}

static char *new_file_doubt(Changes *changes, const Recorded *recorded, const char *path, const char *stored)
{
    bool is_listed_suite = *recorded->run->runner;
    uint32_t mode = world_status(changes->world, path)->st_mode;
    if (!mode || g_hash_table_contains(changes->tree->ignored, path))
        return NULL;
    if (tree_is_unit(path) && !(is_listed_suite && build_state_knows(changes->build, path)) &&
        build_state_feeds_tests(changes->build, path) != FEEDS_SURELY)
        return g_strdup_printf("%s is new and goes into no recorded test, so it may be a new one", stored);
    if (is_listed_suite || tree_is_source(path))
        return NULL;
    if (S_ISREG(mode) && mode & S_IXUSR)
        return g_strdup_printf("%s is new and executable, so it may be a new test", stored);
    g_autofree char *folder = searched_folder_of(recorded, stored);
    if (folder && (make_is_makefile(path) || is_named_in_steering(changes, recorded, path_base_name(path)) ||
                   tests_use_its_like(changes, recorded, folder, stored)))
        return g_strdup_printf("%s is new in a folder that the runner searches", stored);
    return NULL;
}

static char *file_doubt(Changes *changes, const Recorded *recorded, const char *stored)
{
    const Project *project = changes->world->project;
    g_autofree char *path = project_absolute(project, stored);
    if (patterns_match(project->settings->run_all_on, stored))
        return g_strdup_printf("%s has changed, and run_all_on names it", stored);
    if (g_hash_table_contains(recorded->steering, stored))
        return g_strdup_printf("%s has changed, and the runner reads it", stored);
    const char *outdated = g_hash_table_contains(changes->tree->ignored, path)
                               ? NULL
                               : build_state_outdated_product(changes->build, path);
    if (outdated)
        return g_strdup_printf("%s has changed, and %s has not been made again since", stored,
                               project_relative(project, outdated));

    /* A source that is gone leaves modules that are stale, or that R2 can judge. */
    bool is_removed_source = tree_is_source(path) && !world_status(changes->world, path)->st_mode;
    if (g_hash_table_contains(recorded->consulted, stored) && !is_removed_source &&
        !g_hash_table_contains(recorded->test_files, stored) &&
        !g_hash_table_contains(changes->tree->ignored, path) &&
        !build_state_generates_from(changes->build, path) &&
        build_state_feeds_tests(changes->build, path) <
            (tree_is_unit(path) && !path_has_extension(path, ".rs") ? FEEDS_SURELY : FEEDS_PERHAPS))
        return g_strdup_printf("%s has changed, and the build uses it in a way that was not recorded", stored);
    if (!g_hash_table_contains(recorded->tree, stored))
        return new_file_doubt(changes, recorded, path, stored);
    if (!world_status(changes->world, path)->st_mode && !tree_is_source(path) &&
        !g_hash_table_contains(recorded->test_files, stored) &&
        is_named_in_steering(changes, recorded, path_base_name(path)))
        return g_strdup_printf("%s is gone, and the runner's files name it", stored);
    return NULL;
}

static void find_paths(Changes *changes, const Recorded *recorded, RunChanges *result)
{
    const Project *project = changes->world->project;
    g_autoptr(GHashTable) paths = table_new(NULL);
    EACH_ENTRY (stored, const Fact, fact, recorded->tree) {
        if (verifier_holds(changes->verifier, fact))
            continue;
        set_add(paths, stored);
        g_ptr_array_add(lists_at(result->copied, path_base_name(stored)), (gpointer)fact);
    }
    EACH_ENTRY (path, void, unused, changes->tree->files)
        if (!g_hash_table_contains(recorded->tree, project_relative(project, path)))
            set_add(paths, project_relative(project, path));
    EACH_ENTRY (path, void, unused, changes->listed)
        if (!project_is_own_file(project, path))
            set_add(paths, project_relative(project, path));
    g_autoptr(GPtrArray) sorted = table_sorted_keys(paths);
    EACH_POINTER (const char, stored, sorted)
        if (!patterns_match(project->settings->ignored_paths, stored))
            g_ptr_array_add(result->paths, g_strdup(stored));
}

const RunChanges *changes_since(Changes *changes, const Run *run)
{
    RunChanges *result = g_hash_table_lookup(changes->by_run, run);
    if (result)
        return result;
    result = g_new(RunChanges, 1);
    *result = (RunChanges){steering_doubt(changes, run), g_ptr_array_new_with_free_func(g_free), lists_new()};
    g_hash_table_insert(changes->by_run, (gpointer)run, result);
    g_auto(Recorded) recorded = recorded_read(run);
    find_paths(changes, &recorded, result);
    EACH_POINTER (const char, stored, result->paths)
        result->doubt = result->doubt ? result->doubt : file_doubt(changes, &recorded, stored);
    return result;
}

const char *changes_unbuilt_source(Changes *changes, const char *module)
{
    const Project *project = changes->world->project;
    g_autofree char *path = project_absolute(project, module);
    const char *source = build_state_unbuilt_source(changes->build, path);
    return source ? project_relative(project, source) : NULL;
}

const char *changes_original_of(Changes *changes, const Run *run, const Fact *fact)
{
    const GPtrArray *originals =
        g_hash_table_lookup(changes_since(changes, run)->copied, path_base_name(fact->subject));
    for (guint i = 0; originals && i < originals->len; i++) {
        const Fact *original = originals->pdata[i];
        bool is_copy = original->subject != fact->subject && original->version.low == fact->version.low;
        g_autofree char *path = is_copy ? project_absolute(changes->world->project, fact->subject) : NULL;
        /* A file of the source tree with the same name and bytes is a twin, unless it lies in a build folder.
         */
        g_autofree char *build_folder = path ? path_find_upwards(path, "CMakeCache.txt") : NULL;
        if (path && (build_folder || !g_hash_table_contains(changes->tree->files, path) ||
                     g_hash_table_contains(changes->tree->ignored, path)))
            return original->subject;
    }
    return NULL;
}
