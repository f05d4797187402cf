#include "core/build/tree.h"
#include "tools/reckon/checks/bare_root.h"
#include "tools/reckon/checks/trial.h"
#include "tools/reckon/common/query.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    GHashTable *tests, *gaps; /* sets of names */
    guint with_inputs;
} Census;

/* The set of the repository's own files. Without git, all files but what a build makes. */
static GHashTable *find_sources(Project *project)
{
    GHashTable *sources = table_new(NULL);
    g_autoptr(GBytes) list =
        command_output(project->root, (const char *const[]){"git", "ls-files", "-z", NULL}, NULL);
    gsize size = 0;
    const char *names = list ? g_bytes_get_data(list, &size) : NULL;
    for (size_t at = 0; at < size; at += strlen(names + at) + 1)
        g_hash_table_add(sources, g_build_filename(project->root, names + at, NULL));
    g_autoptr(World) world = world_new(project);
    g_autoptr(Tree) tree = tree_read(world);
    EACH_ENTRY (path, void, unused, tree->files)
        if (!g_hash_table_contains(tree->ignored, path) && !tree_is_compiled(path))
            set_add(sources, path);
    return sources;
}

/* A test without a trace always runs, and is no gap. */
static bool is_gap(Store *store, const Project *project, const char *name, GHashTable *sources)
{
    const GPtrArray *traces = store_traces(store, name);
    if (!traces->len)
        return false;
    g_autoptr(GPtrArray) facts = trace_all_facts(store, traces->pdata[0]);
    EACH_POINTER (const Fact, fact, facts) {
        g_autofree char *path = fact_is_of_path(fact) ? project_absolute(project, fact->subject) : NULL;
        if (path && (g_hash_table_contains(sources, path) ||
                     (fact->kind == FACT_LISTING && project_contains(project, path))))
            return false;
    }
    return true;
}

/* make may stop at the first failure. The tests that have failed are then let alone, and it is run again. */
static bool take_census(Trial *trial, Census *census, GError **error)
{
    Project *project = trial->project;
    g_autoptr(GHashTable) sources = find_sources(project);
    g_autofree char *bare_root = g_build_filename(trial->scratch, "root", NULL);
    g_autoptr(World) world = world_new(project);
    g_autoptr(Store) store = store_open(world, error);
    if (!store || !bare_root_make(project, sources, bare_root, error))
        return false;
    for (bool has_news = true; has_news;) {
        verb_progress("running the tests without the sources; %u so far", g_hash_table_size(census->tests));
        g_auto(TrialRun) run =
            trial_run(trial, (DeciderOptions){.bare_root = bare_root, .let_alone = trial->failing});
        if (!run.is_whole)
            return error_set(error, ERROR_FAILED, "the command did not end in time; raise --timeout");
        has_news = false;
        EACH (const TestResult, result, run.results) {
            set_add(census->tests, result->name);
            if (!trial_broke(trial, result))
                continue;
            has_news = set_add(trial->failing, result->name);
            if (is_gap(store, project, result->name, sources))
                set_add(census->gaps, result->name);
            else
                census->with_inputs++;
        }
    }
    return true;
}

static bool save(Project *project, const Census *census, GError **error)
{
    g_autoptr(World) world = world_new(project);
    g_autoptr(Store) store = store_open_to_write(world, error);
    if (!store)
        return false;
    EACH_ENTRY (name, void, unused, census->tests) {
        if (g_hash_table_contains(census->gaps, name))
            set_add(store->gaps, name);
        else
            g_hash_table_remove(store->gaps, name);
    }
    return store_commit(store, world, error);
}

static int run(int count, char **arguments)
{
    gboolean saves = false;
    double seconds = 0;
    const GOptionEntry options[] = {{"save", 0, 0, G_OPTION_ARG_NONE, &saves,
                                     "Store the gaps, so that they run whenever a file has changed", NULL},
                                    TRIAL_TIMEOUT_OPTION(&seconds),
                                    {0}};
    g_autoptr(Project) project = verb_start(&verb_census, options, &count, &arguments, 1, G_MAXINT);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(GHashTable) tests = table_new(NULL);
    g_autoptr(GHashTable) gaps = table_new(NULL);
    Census census = {tests, gaps, 0};
    Trial trial = {project, arguments + 1, .seconds = seconds};
    bool is_taken = trial_begin(&trial, &error) && take_census(&trial, &census, &error);
    trial_end(&trial);
    if (!is_taken || (saves && !save(project, &census, &error)))
        return verb_fail(error);
    g_autoptr(GPtrArray) sorted = table_sorted_keys(gaps);
    EACH_POINTER (const char, name, sorted)
        printf("gap: %s fails without the sources, and its trace has none of them\n", name);
    guint all = g_hash_table_size(tests);
    printf("%u test%s: %u pass without the sources, %u need them and say so, %u gap%s%s\n", all, plural(all),
           all - census.with_inputs - sorted->len, census.with_inputs, sorted->len, plural(sorted->len),
           sorted->len && !saves ? "; --save makes them safe" : "");
    return sorted->len ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Verb verb_census = {"census", "-- COMMAND...",
                          "Run the tests with the sources out of reach, to find inputs that traces lack.\nExit "
                          "status 1: there is such a gap.",
                          run};
