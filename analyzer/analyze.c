#include "analyzer/analyze.h"

#include "analyzer/code.h"
#include "analyzer/fold.h"
#include "analyzer/results.h"
#include "core/store/upkeep.h"
#include "core/verify/modules.h"

static void find_facts(Analysis *analysis, Code *code, FoundTest *test)
{
    g_autoptr(GPtrArray) processes = test_processes(test);
    EACH_POINTER (const Process, process, processes) {
        const char *detail = NULL;
        Dump__Cause cause = process_blind_spot(process, &detail);
        test_set_incomplete(analysis, test, cause, detail);
    }
    if (!analysis->recording->root || !analysis->recording->root->start)
        test_set_incomplete(analysis, test, DUMP__CAUSE__DAMAGED_DUMP, "the runner's");
    analysis_add(analysis, test, FACT_FINGERPRINT, "", "");
    cases_find(analysis, test);
    paths_add_facts(analysis, test);
    variables_add_facts(analysis, test);
    if (test->split)
        links_find(analysis, test);
    code_add_facts(code, test);
    if (test->skip && !test->split)
        test_set_incomplete(analysis, test, DUMP__CAUSE__WAS_SKIPPED, "");
}

static void read_modules_ahead(const Analysis *analysis)
{
    World *world = analysis->world;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (const Process, process, analysis->recording->processes) {
        EACH_POINTER (const Event, event, process->events) {
            if (event->kind != DUMP__KIND__MODULE || !event->number || !process->test ||
                process->test->was_skipped || !g_hash_table_add(seen, event->path))
                continue;
            g_autofree char *path = event_resolve(world, event);
            if (!modules_read_ahead(world, project_relative(world->project, path)))
                return;
        }
    }
}

static void analyze_recording(World *world, Store *store, const Recording *recording, const Told *told,
                              AnalyzeSummary *summary)
{
    g_autoptr(Writes) writes = writes_find(world, recording);
    g_autoptr(Analysis) analysis = analysis_new(world, store->facts, recording, writes);
    analysis->told = told;
    naming_find_tests(analysis);
    /* A lone process that is no test has nothing to tell, unless it may have started tests unseen. */
    const char *detail = NULL;
    if (!analysis->tests->len && analysis->suites->len == 1 && recording->processes->len == 1 &&
        recording->root && !process_blind_spot(recording->root, &detail))
        return;
    verdicts_judge(analysis);
    skips_find(analysis, store);
    servers_find(analysis);
    read_modules_ahead(analysis);

    g_autoptr(Tree) tree = tree_read(world);
    g_autoptr(Code) code = code_new(analysis, tree);
    EACH_POINTER (FoundTest, test, analysis->tests)
        if (!test->was_skipped)
            find_facts(analysis, code, test);
    handovers_inherit(analysis);
    EACH_POINTER (FoundTest, test, analysis->tests)
        if (test->verdict == VERDICT_UNKNOWN)
            test_set_incomplete(analysis, test, DUMP__CAUSE__NO_VERDICT, "");
    effects_add_facts(analysis);
    steering_add_facts(analysis, tree);
    EACH_POINTER (const Process, process, recording->processes)
        if (summary->modules && process->test)
            EACH_POINTER (const Event, event, process->events)
                if (event->kind == DUMP__KIND__MODULE && event->number)
                    g_hash_table_add(summary->modules, event_resolve(world, event));
    summary->fingerprint = world_observe(world, FACT_FINGERPRINT, "", "");
    fold_analysis(store, analysis, summary);
}

static Store *open_store(World *world, AnalyzeSummary *summary, GError **error)
{
    /* Making the store's folder changes the folder above it, which a test may have listed. */
    g_autofree char *folder = g_path_get_dirname(world->project->store);
    g_autofree char *above = g_path_get_dirname(folder);
    world_status(world, folder);
    world_status(world, above);

    g_autoptr(GError) problem = NULL;
    Store *store = store_open_to_write(world, &problem);
    if (store || problem->code != ERROR_DAMAGED || problem->domain != RECKON_ERROR) {
        if (!store)
            g_propagate_error(error, g_steal_pointer(&problem));
        return store;
    }
    g_autofree char *aside = store_set_aside(world->project, error);
    if (!aside)
        return NULL;
    g_ptr_array_add(summary->warnings, g_strdup_printf("%s; it is now %s, and a new one takes its place",
                                                       problem->message, aside));
    summary->set_aside = true;
    g_hash_table_remove_all(world->file_digests);
    return store_open_to_write(world, error);
}

static bool is_folded(const Store *store, const Recording *recording)
{
    EACH_POINTER (const Run, run, store->runs)
        if (g_str_equal(run->key, recording->key))
            return true;
    return recording->is_half_removed;
}

bool analyze(Project *project, const char *const *folders, AnalyzeOptions options, AnalyzeSummary *summary,
             GError **error)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func((GDestroyNotify)recording_free);
    for (const char *const *folder = folders; *folder; folder++)
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return error_set(error, ERROR_USAGE,
                             "there is no folder %s; record first, as in: reckon record -- make test", *folder);
    g_autoptr(World) world = world_new(project);
    if (options.told)
        world_borrow_modules(world, options.told->world);
    g_autoptr(Store) store = open_store(world, summary, error);
    if (!store)
        return false;
    /* Only now, with the lock held: another analyze may have been at the same dumps. */
    for (const char *const *folder = folders; *folder; folder++)
        if (!recordings_find(*folder, recordings, error))
            return false;

    g_autoptr(GPtrArray) finished = g_ptr_array_new();
    EACH_POINTER (Recording, recording, recordings) {
        recording_read(recording);
        summary->dumps += recording->dumps->len;
        if (recording->processes->len && !is_folded(store, recording))
            analyze_recording(world, store, recording, options.told, summary);
        if (!options.keep && !(recording->root && recording->root->is_alive))
            g_ptr_array_add(finished, recording);
        recording_shed(recording);
    }
    upkeep_prune(store);
    if (options.before_commit)
        options.before_commit(store, summary, options.context);
    if (!store_commit(store, world, error))
        return false;
    EACH_POINTER (const Recording, recording, finished)
        recording_remove_dumps(recording);
    bool is_sparse = upkeep_is_sparse(store);
    g_clear_pointer(&store, store_free);
    return upkeep_bound(project, is_sparse, error);
}

void analyze_results(Project *project, const char *folder, GArray *results)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func((GDestroyNotify)recording_free);
    g_autoptr(World) world = world_new(project);
    Facts *facts = facts_new();
    recordings_find(folder, recordings, NULL);
    EACH_POINTER (Recording, recording, recordings) {
        recording_read(recording);
        g_autoptr(Writes) writes = writes_find(world, recording);
        g_autoptr(Analysis) analysis = analysis_new(world, facts, recording, writes);
        naming_find_tests(analysis);
        verdicts_judge(analysis);
        EACH_POINTER (FoundTest, test, analysis->tests) {
            if (test->verdict == VERDICT_FAILED)
                cases_find(analysis, test);
            results_add(results, test);
        }
    }
    facts_free(facts);
}
