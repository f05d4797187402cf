/* What the processes outside the tests read and made, and the source tree as it was: the facts of a run. */
#include "analyzer/analysis.h"
#include "analyzer/lineage.h"
#include "core/runner/make.h"

static void add_note(Analysis *analysis, GPtrArray *facts, FactKind kind, const char *path, const char *name)
{
    const Project *project = analysis->world->project;
    g_ptr_array_add(facts, (gpointer)facts_get(analysis->facts, kind, project_relative(project, path),
                                               project_relative(project, name), DIGEST_UNKNOWN));
}

static bool is_captured(const Process *line)
{
    const Event *own = process_launch(line);
    const Event *runner = line->parent ? process_launch(line->parent) : NULL;
    return own && runner && lineage_is_captured(own->streams, runner->streams);
}

static const Process *line_of(const Process *process)
{
    while (process->parent && !process_is_make(process->parent))
        process = process->parent;
    return process;
}

/* The set of lines that started a test of the plain suite, or another make that did. */
static GHashTable *find_lines_with_tests(const Analysis *analysis)
{
    GHashTable *lines = g_hash_table_new(NULL, NULL);
    EACH_POINTER (const Process, process, analysis->recording->processes) {
        if (!process->is_runner &&
            !(process->test && process->parent && !process->parent->test && !process->parent->is_runner))
            continue;
        for (const Process *above = process; above && g_hash_table_add(lines, (gpointer)line_of(above));)
            above = line_of(above)->parent;
    }
    return lines;
}

static bool is_of_listed_suite(const Analysis *analysis, const char *path)
{
    EACH_POINTER (const FoundSuite, suite, analysis->suites) {
        g_autofree char *top = suite->runner ? path_find_upwards(suite->place.folder, "CMakeCache.txt") : NULL;
        top = top || !suite->runner ? top : g_strdup(suite->place.folder);
        if (top && path_inside(top, path) &&
            (make_is_makefile(path) || strstr(path, "/CMakeFiles/") ||
             path_has_extension(path, ".ninja .cmake") || g_str_equal(path_base_name(path), "CMakeCache.txt")))
            return true;
    }
    return false;
}

/* A file that decides which tests start, and how. */
static void add_steering_file(Analysis *analysis, GPtrArray *facts, const char *path, const Event *event,
                              const Process *process)
{
    World *world = analysis->world;
    /* valgrind reads a program's header on its way to running it. */
    if (make_is_depfile(path) || (process->successor && tree_is_compiled(path)) ||
        is_of_listed_suite(analysis, path) || strstr(path, "/.git/"))
        return;
    if (!event->mode) {
        g_ptr_array_add(facts,
                        (gpointer)facts_get(analysis->facts, FACT_KIND, project_relative(world->project, path),
                                            "", world_status_version(FACT_KIND, 0, 0)));
    } else if (file_identity(world_status(world, path)) != event->identity) {
        add_note(analysis, facts, FACT_CONTENT, path, "");
    } else {
        g_ptr_array_add(facts, (gpointer)analysis_observe(analysis, FACT_CONTENT, path, ""));
        if (process_is_make(process) || process_is_interpreter(process))
            g_ptr_array_add(facts, (gpointer)analysis_observe(analysis, FACT_MENTIONED, path, ""));
    }
}

static void add_defining_files(Analysis *analysis, const Process *process, GPtrArray *facts)
{
    EACH_POINTER (const Event, event, process->events) {
        g_autofree char *path = event_reads_file(event) && process_runner(process)->defines_tests(event->path)
                                    ? event_resolve(analysis->world, event)
                                    : NULL;
        if (path && project_contains(analysis->world->project, path) &&
            !g_hash_table_contains(analysis->writes->by_path, path))
            add_steering_file(analysis, facts, path, event, process);
    }
}

static void add_consulted(Analysis *analysis, const Tree *tree, const Process *process, bool steers,
                          GPtrArray *facts)
{
    const Project *project = analysis->world->project;
    EACH_POINTER (const Event, event, process->events) {
        g_autofree char *path = event->kind == DUMP__KIND__PATH ? event_resolve(analysis->world, event) : NULL;
        if (!path || !project_contains(project, path) ||
            g_hash_table_contains(analysis->writes->by_path, path) ||
            patterns_match(project->settings->ignored_paths, project_relative(project, path)))
            continue;
        if (event->access & DUMP__ACCESS__LIST)
            add_note(analysis, facts, FACT_SEARCHED, path, "");
        else if (steers && (event_reads_file(event) || (!event->mode && event->access == DUMP__ACCESS__READ)))
            add_steering_file(analysis, facts, path, event, process);
        else if (event->mode ? g_hash_table_contains(tree->files, path)
                             : steers && !(event->access & DUMP__ACCESS__LOADER))
            add_note(analysis, facts, FACT_CONSULTED, path, "");
    }
}

static void collect_files(Analysis *analysis, Process *line, GHashTable *read, GHashTable *written)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, line);
    EACH_POINTER (const Process, process, pending) {
        if (process_is_make(process) || process->is_runner)
            continue;
        g_ptr_array_extend(pending, process->children, NULL, NULL);
        EACH_POINTER (const Event, event, process->events) {
            bool writes = event->kind == DUMP__KIND__PATH && event->access & DUMP__ACCESS__WRITE;
            g_autofree char *path = writes || event_reads_file(event) || event->kind == DUMP__KIND__MODULE
                                        ? event_resolve(analysis->world, event)
                                        : NULL;
            if (path && project_contains(analysis->world->project, path) &&
                S_ISREG(world_status(analysis->world, path)->st_mode))
                set_add(writes ? written : read, path);
        }
    }
}

/* What a recipe line wrote is made from what it read. Plain compiling is left to depfiles and DWARF. */
static void add_products(Analysis *analysis, Process *line, GHashTable *build_inputs, GPtrArray *facts)
{
    g_autoptr(GHashTable) read = table_new(NULL);
    g_autoptr(GHashTable) written = table_new(NULL);
    collect_files(analysis, line, read, written);
    EACH_ENTRY (product, void, unused, written) {
        /* A test's log is no product. */
        if (make_is_depfile(product) || (line->test && !g_hash_table_contains(build_inputs, product) &&
                                         !tree_is_source(product) && !tree_is_compiled(product)))
            continue;
        EACH_ENTRY (source, void, unused_too, read)
            if (!g_hash_table_contains(written, source) && !(tree_is_source(source) && tree_is_object(product)))
                add_note(analysis, facts, FACT_PRODUCT, source, product);
    }
}

/* The set of paths that something outside the tests read or looked up. */
static GHashTable *find_build_inputs(Analysis *analysis)
{
    GHashTable *paths = table_new(NULL);
    EACH_POINTER (const Process, process, analysis->recording->processes)
        EACH_POINTER (const Event, event, process->events)
            if (!process->test && event->kind == DUMP__KIND__PATH && !(event->access & ACCESS_CHANGES) &&
                g_hash_table_size(analysis->writes->by_path))
                g_hash_table_add(paths, event_resolve(analysis->world, event));
    return paths;
}

static void add_plain_facts(Analysis *analysis, const Tree *tree, GPtrArray *facts)
{
    g_autoptr(GHashTable) with_tests = find_lines_with_tests(analysis);
    g_autoptr(GHashTable) build_inputs = find_build_inputs(analysis);
    EACH_POINTER (Process, process, analysis->recording->processes) {
        const Process *line = line_of(process);
        if (process->is_runner && !process_runner(process)->list)
            add_defining_files(analysis, process, facts);
        if (process->is_runner || process_is_under_runner(process))
            continue;
        if (!process->test || is_captured(line))
            add_consulted(analysis, tree, process, is_captured(line) || g_hash_table_contains(with_tests, line),
                          facts);
        if (process == line && process_is_make(process->parent))
            add_products(analysis, process, build_inputs, facts);
    }
}

typedef struct {
    uint64_t order;
    const Fact *fact;
} TreeEntry;

static void add_to_tree(Analysis *analysis, GArray *entries, FactKind kind, const char *path)
{
    const Fact *fact = analysis_observe(analysis, kind, path, "");
    const struct stat *status = world_status(analysis->world, path);
    uint64_t changed = nanoseconds(status->st_ctim);
    if (kind == FACT_MODULE)
        changed = MIN(changed, nanoseconds(status->st_mtim)); /* when it was linked, not when it was copied */
    /* A file that was edited after the run began may not be what the run saw. */
    if (kind == FACT_SOURCE && changed > analysis->recording->start &&
        !g_hash_table_contains(analysis->writes->by_path, path))
        fact = facts_get(analysis->facts, kind, fact->subject, "", DIGEST_UNKNOWN);
    TreeEntry entry = {changed * 2 + (kind == FACT_MODULE), fact};
    g_array_append_val(entries, entry);
}

static void add_test_files(Analysis *analysis, const Tree *tree, FoundSuite *suite, GHashTable *modules)
{
    Project *project = analysis->world->project;
    EACH_POINTER (const FoundTest, test, analysis->tests) {
        if (test->suite != suite)
            continue;
        g_auto(GStrv) words = g_strsplit_set(test->name, " <'\"", -1);
        for (char **word = words; *word; word++) {
            g_autofree char *path = project_absolute(project, *word);
            if (g_hash_table_contains(tree->files, path))
                add_note(analysis, suite->facts, FACT_ARGUMENT, path, "");
        }
        EACH_POINTER (const Fact, fact, test->facts) {
            if (fact->kind == FACT_MODULE)
                g_hash_table_add(modules, project_absolute(project, fact->subject));
            if (fact->kind == FACT_CONTENT && strstr(test->name, fact->subject))
                add_note(analysis, suite->facts, FACT_TEST_FILE, fact->subject, "");
        }
    }
}

void steering_add_facts(Analysis *analysis, const Tree *tree)
{
    const Project *project = analysis->world->project;
    add_plain_facts(analysis, tree, ((FoundSuite *)analysis->suites->pdata[0])->facts);
    EACH_POINTER (FoundSuite, suite, analysis->suites) {
        g_autoptr(GHashTable) modules = table_new(NULL);
        add_test_files(analysis, tree, suite, modules);
        for (guint i = 1; i < project->folders->len; i++)
            add_note(analysis, suite->facts, FACT_FOLDER, project->folders->pdata[i], "");
        facts_sort(suite->facts);

        g_autoptr(GArray) entries = g_array_new(false, false, sizeof(TreeEntry));
        EACH_ENTRY (path, void, unused, tree->files)
            add_to_tree(analysis, entries, FACT_SOURCE, path);
        EACH_ENTRY (path, void, unused, modules)
            add_to_tree(analysis, entries, FACT_MODULE, path);
        g_array_sort(entries, compare_leading_numbers);
        EACH (const TreeEntry, entry, entries)
            g_ptr_array_add(suite->facts, (gpointer)entry->fact);
    }
}
