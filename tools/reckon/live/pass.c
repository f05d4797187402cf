#include "tools/reckon/live/pass.h"

#include "core/base/moment.h"
#include "core/history/forget.h"
#include "core/history/record.h"
#include "tools/reckon/common/verb.h"
#include "tools/reckon/live/chronicle.h"
#include "tools/reckon/live/command.h"
#include "tools/reckon/live/outcome.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

typedef struct {
    const Pass *pass;
    Outcome outcome;

    Decider *decider;
    double spent;
    int64_t analysis_start;
    bool is_complete; /* the command was not interrupted */
} Ending;

static void find_outcome(Ending *ending, const AnalyzeSummary *summary)
{
    Evidence *row = &ending->outcome.row;
    outcome_find(&ending->outcome, ending->decider, summary->results);
    row->predicted = decider_fingerprint(ending->decider);
    row->recorded = summary->fingerprint;
    row->analysis_seconds = (double)(g_get_monotonic_time() - ending->analysis_start) / G_USEC_PER_SEC;
}

/* The costs of what ran, as the plan or the manifest had them. */
static double planned_seconds(const Pass *pass, const History *history, const Batch *batch)
{
    if (!pass->manifest || pass->share->planned > 0)
        return pass->share->planned;
    double seconds = pass->manifest->every_lane;
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Result, result, batch->results) {
        const Candidate *test = result->kind <= RESULT_FAILED
                                    ? g_hash_table_lookup(pass->manifest->by_id, history_id(history, result))
                                    : NULL;
        seconds +=
            test ? test->cost +
                       (test->program && g_hash_table_add(programs, (gpointer)test->program) ? test->start : 0)
                 : 0;
    }
    return seconds;
}

static void add_batch(const Ending *ending, History *history, const GArray *results)
{
    const Pass *pass = ending->pass;
    const Share *share = pass->share;
    Origin origin = pass->origin;
    origin.time = moment_now();
    Batch *batch = chronicle_add(history, &origin, results, share);
    if (!batch || !share)
        return;
    batch->lane.spent = ending->spent;
    if (share->only || !ending->is_complete)
        return;
    double planned = planned_seconds(pass, history, batch);
    batch->lane = (LaneRun){share->number, share->count,  share->unschedulable, planned / share->pace,
                            planned,       ending->spent, share->budget};
    EACH_POINTER (const Batch, earlier, pass->seen->batches)
        batch->lane.spent += history == pass->seen || earlier->lane.count ? 0 : earlier->lane.spent;
}

static void add_row(Store *store, const AnalyzeSummary *summary, void *context)
{
    Ending *ending = context;
    find_outcome(ending, summary);
    const Pass *pass = ending->pass;
    chronicle_explain_misses(pass->project, store->history, &ending->outcome.row);
    if (ending->is_complete && ending->outcome.row.all.tests && !(pass->share && pass->share->only))
        evidence_append_copy(store->evidence, &ending->outcome.row);
    add_batch(ending, store->history, summary->results);
    history_thin(store->history, &pass->project->settings->dials, moment_now());
}

static void write_json(const Outcome *outcome, const char *path)
{
    g_autoptr(json_t) document = outcome_json(outcome);
    FILE *file = fopen(path, "w");
    bool is_written = file && !json_dumpf(document, file, JSON_INDENT(2)) && fputc('\n', file) != EOF;
    if ((file && fclose(file)) || !is_written)
        verb_say("cannot write %s: %s", path, g_strerror(errno));
}

/* Whatever goes wrong in here costs one warning, and never changes how the command ended. */
static void finish(Project *project, const char *folder, Ending *ending, GError **problem)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) results = test_results_new();
    g_autoptr(GError) error = NULL;
    AnalyzeSummary summary = {.results = results, .warnings = warnings};
    AnalyzeOptions options = {true, decider_told(ending->decider), add_row, ending};
    ending->analysis_start = g_get_monotonic_time();
    bool is_stored = folder && analyze(project, (const char *const[]){folder, NULL}, options, &summary, &error);
    if (!ending->outcome.decisions)
        find_outcome(ending, &summary);
    if (ending->pass->seen)
        add_batch(ending, ending->pass->seen, results);
    if (summary.set_aside)
        verb_say("warning: %s", (const char *)warnings->pdata[0]);
    else if (*problem || error)
        verb_say("warning: %s; %s", (error ? error : *problem)->message,
                 is_stored ? "every test ran" : "this run is not stored");
    guint skipped = g_hash_table_size(decider_told(ending->decider)->skips);
    if (is_stored)
        outcome_say(&ending->outcome);
    else if (skipped)
        verb_say("live: skipped %u test%s, in whole or in part", skipped, plural(skipped));
}

int pass_run(const Pass *pass, bool *was_interrupted)
{
    Project *project = pass->project;
    g_autoptr(GError) problem = NULL;
    g_autoptr(GError) no_store = NULL;
    g_autofree char *folder = command_make_folder(&problem);
    int64_t start = g_get_monotonic_time();
    g_autoptr(Decider) decider = decider_new(
        project, folder,
        (DeciderOptions){pass->is_enforced ? SKIP_UNAFFECTED : SKIP_NOTHING, .share = pass->share}, &no_store);
    double opening_seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    Ending ending = {pass, .outcome.row = evidence_new(no_store ? no_store->message : ""), .decider = decider};
    Evidence *row = &ending.outcome.row;
    row->is_enforced = pass->is_enforced;
    row->is_full = pass->is_full;
    ending.outcome.is_first = no_store && no_store->code == ERROR_MISSING;

    CommandEnd end = command_run(project, &(Command){pass->arguments, folder, decider, 0}, &problem);
    ending.spent = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    *was_interrupted = end.interruption;
    sighandler_t on_pipe = signal(SIGPIPE, SIG_IGN); /* nobody may be reading the summary */
    row->selection_seconds = opening_seconds + end.deciding_seconds;
    ending.is_complete = !end.interruption;
    if (!problem && no_store && no_store->code != ERROR_MISSING)
        problem = g_steal_pointer(&no_store);
    finish(project, folder, &ending, &problem);
    if (pass->json)
        write_json(&ending.outcome, pass->json);
    if (folder)
        path_remove_all(folder);
    outcome_clear(&ending.outcome);
    signal(SIGPIPE, on_pipe);
    return end.status;
}
