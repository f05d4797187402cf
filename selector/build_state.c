#include "selector/build_state.h"

#include "schemas/dump_format.h"

typedef struct {
    uint64_t changed, modified;
    const char *path;
} TimedFile;

/* Where a file stood in a recorded tree, which lists the oldest first. */
typedef struct {
    const Fact *fact;
    guint rank;
} Place;

struct BuildState {
    World *world;
    const Store *store;
    const Tree *tree;
    GHashTable *modules;  /* the set of those that tests load */
    GHashTable *files;    /* the set of today's files, and of those that are gone */
    GArray *times;        /* TimedFile */
    GPtrArray *recorded;  /* for each run, a table of stored paths to their Place */
    GHashTable *unbuilt;  /* by module: the answer, or NULL */
    GHashTable *has_work; /* by ninja's folder */
    BuildGraph *graph;
    Feeds *feeds;
};

/* For a file that is gone, the time at which its folder last changed. */
static uint64_t change_time(World *world, const char *path)
{
    g_autofree char *existing = g_strdup(path);
    while (!world_status(world, existing)->st_mode && strrchr(existing, '/') > existing)
        *strrchr(existing, '/') = '\0';
    const struct stat *status = world_status(world, existing);
    struct stat target;
    bool leads_on = S_ISLNK(status->st_mode) && !stat(existing, &target) && S_ISREG(target.st_mode);
    return MAX(nanoseconds(status->st_ctim), leads_on ? nanoseconds(target.st_ctim) : 0);
}

static void read_run(BuildState *state, const Run *run)
{
    const Project *project = state->world->project;
    GHashTable *places = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_ptr_array_add(state->recorded, places);
    EACH_POINTER (const Fact, fact, run->facts) {
        if (fact->kind != FACT_SOURCE && fact->kind != FACT_MODULE)
            continue;
        Place *place = g_new(Place, 1);
        *place = (Place){fact, fact_index};
        g_hash_table_insert(places, (gpointer)fact->subject, place);
        if (fact->kind == FACT_MODULE)
            g_hash_table_add(state->modules, project_absolute(project, fact->subject));
    }
}

/* Only the latest run of a suite tells of a removal that the build may not have seen. */
static void add_removed_files(BuildState *state)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (Run, run, state->store->runs)
        g_hash_table_insert(latest, run->suite, run);
    EACH_ENTRY (suite, const Run, run, latest)
        EACH_POINTER (const Fact, fact, run->facts)
            if (fact->kind == FACT_SOURCE)
                g_hash_table_add(state->files, project_absolute(state->world->project, fact->subject));
}

BuildState *build_state_new(World *world, const Store *store, const Tree *tree, GHashTable *listed)
{
    BuildState *state = g_new(BuildState, 1);
    *state = (BuildState){world,
                          store,
                          tree,
                          table_new(NULL),
                          table_new(NULL),
                          g_array_new(false, false, sizeof(TimedFile)),
                          g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref),
                          table_new(NULL),
                          table_new(NULL),
                          NULL,
                          NULL};
    EACH_POINTER (const Run, run, store->runs)
        read_run(state, run);
    add_removed_files(state);
    EACH_ENTRY (path, void, unused, tree->files)
        set_add(state->files, path);
    EACH_ENTRY (path, void, unused, listed)
        if (S_ISREG(world_status(world, path)->st_mode))
            set_add(state->files, path);
    EACH_ENTRY (path, void, unused, state->files) {
        const struct stat *status = world_status(world, path);
        TimedFile file = {change_time(world, path), status->st_mode ? nanoseconds(status->st_mtim) : 0, path};
        g_array_append_val(state->times, file);
    }

    return state;
}

void build_state_free(BuildState *state)
{
    feeds_free(state->feeds);
    graph_free(state->graph);
    GHashTable *tables[] = {state->modules, state->files, state->unbuilt, state->has_work};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_array_unref(state->times);
    g_ptr_array_unref(state->recorded);
    g_free(state);
}

static void read_graph(BuildState *state)
{
    Project *project = state->world->project;
    if (state->graph)
        return;
    state->graph = graph_read(project, state->tree);
    EACH_POINTER (const Run, run, state->store->runs) {
        EACH_POINTER (const Fact, fact, run->facts) {
            if (fact->kind != FACT_PRODUCT)
                continue;
            g_autofree char *source = project_absolute(project, fact->subject);
            g_autofree char *product = project_absolute(project, fact->name);
            graph_add(state->graph, source, product);
        }
    }
    state->feeds = feeds_new(state->tree, state->graph, state->modules);
}

/* Whether some recording saw both as they are now, with the source the older. Then only times have changed. */
static bool is_known_built(const BuildState *state, const char *source, const char *product)
{
    const Project *project = state->world->project;
    EACH_POINTER (GHashTable, places, state->recorded) {
        const Place *from = g_hash_table_lookup(places, project_relative(project, source));
        const Place *made = g_hash_table_lookup(places, project_relative(project, product));
        if (from && made && from->rank < made->rank && world_holds(state->world, from->fact) &&
            world_holds(state->world, made->fact))
            return true;
    }
    return false;
}

/* ninja keeps its flags inside build.ninja, and only ninja can tell whether a change there matters. */
static bool calls_for_ninja(BuildState *state, const char *rules, const char *module)
{
    g_autofree char *folder = g_path_get_dirname(rules);
    if (!path_inside(folder, module))
        return false;
    if (!g_hash_table_contains(state->has_work, folder))
        g_hash_table_insert(state->has_work, g_strdup(folder), GINT_TO_POINTER(graph_ninja_has_work(folder)));
    return g_hash_table_lookup(state->has_work, folder);
}

/* Whether CMake or meson reads the file, and has not yet done so for the module's build folder. */
static bool calls_for_configuring(BuildState *state, const char *path, const char *module)
{
    GHashTable *products = g_hash_table_lookup(state->graph->products, path);
    if (!products)
        return false;
    EACH_ENTRY (product, void, unused, products) {
        const char *end = g_strrstr(
            product, g_str_has_suffix(product, "/build.ninja") ? "/build.ninja" : "/CMakeFiles/Makefile.cmake");
        if (end && !strncmp(module, product, (size_t)(end - product) + 1) &&
            change_time(state->world, product) < change_time(state->world, path))
            return true;
    }
    return false;
}

static bool calls_for_building(BuildState *state, const char *path, const char *module)
{
    read_graph(state);
    if (g_str_equal(path_base_name(path), "build.ninja"))
        return calls_for_ninja(state, path, module);
    return calls_for_configuring(state, path, module) || feeds_module(state->feeds, path, module) != FEEDS_NOT;
}

static const char *find_unbuilt_source(BuildState *state, const char *module)
{
    const struct stat *status = world_status(state->world, module);
    if (!status->st_mode)
        return NULL;
    EACH (const TimedFile, file, state->times) {
        /* A module that was copied or restored from a cache has a new ctime, and its old mtime. */
        bool is_newer =
            file->changed >= nanoseconds(status->st_ctim) || file->modified > nanoseconds(status->st_mtim);
        if (is_newer && !g_str_equal(file->path, module) && !is_known_built(state, file->path, module) &&
            calls_for_building(state, file->path, module))
            return file->path;
    }
    return NULL;
}

const char *build_state_unbuilt_source(BuildState *state, const char *module)
{
    if (!g_hash_table_contains(state->unbuilt, module))
        g_hash_table_insert(state->unbuilt, g_strdup(module), (gpointer)find_unbuilt_source(state, module));
    return g_hash_table_lookup(state->unbuilt, module);
}

static bool is_generated(const BuildState *state, const char *product)
{
    return S_ISREG(world_status(state->world, product)->st_mode) && !tree_is_compiled(product);
}

const char *build_state_outdated_product(BuildState *state, const char *path)
{
    read_graph(state);
    uint64_t changed = change_time(state->world, path);
    g_autoptr(GHashTable) products = graph_products(state->graph, path);
    EACH_ENTRY (product, void, unused, products)
        if (is_generated(state, product) && change_time(state->world, product) < changed)
            return product;
    return NULL;
}

bool build_state_generates_from(BuildState *state, const char *path)
{
    read_graph(state);
    g_autoptr(GHashTable) products = graph_products(state->graph, path);
    EACH_ENTRY (product, void, unused, products)
        if (is_generated(state, product))
            return true;
    return false;
}

bool build_state_knows(BuildState *state, const char *path)
{
    read_graph(state);
    return g_hash_table_contains(state->graph->products, path);
}

Feeding build_state_feeds_tests(BuildState *state, const char *path)
{
    read_graph(state);
    Feeding best = FEEDS_NOT;
    EACH_ENTRY (module, void, unused, state->modules) {
        Feeding feeding = best == FEEDS_SURELY || !world_status(state->world, module)->st_mode
                              ? FEEDS_NOT
                              : feeds_module(state->feeds, path, module);
        best = MAX(best, feeding);
    }
    return best;
}
