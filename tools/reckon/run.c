#include "core/store/upkeep.h"
#include "tools/reckon/ci.h"
#include "tools/reckon/launch.h"
#include "tools/reckon/live/command.h"
#include "tools/reckon/live/outcome.h"
#include "tools/reckon/report.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    Outcome outcome;
    Decider *decider;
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

static void add_row(Store *store, const AnalyzeSummary *summary, void *context)
{
    Ending *ending = context;
    find_outcome(ending, summary);
    if (ending->is_complete && ending->outcome.row.all.tests)
        evidence_append_copy(store->evidence, &ending->outcome.row);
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
    AnalyzeOptions options = {true, decider_skips(ending->decider), add_row, ending};
    ending->analysis_start = g_get_monotonic_time();
    bool is_stored = folder && analyze(project, (const char *const[]){folder, NULL}, options, &summary, &error);
    if (!ending->outcome.decisions)
        find_outcome(ending, &summary);
    if (summary.set_aside)
        verb_say("warning: %s", (const char *)warnings->pdata[0]);
    else if (*problem || error)
        verb_say("warning: %s; %s", (error ? error : *problem)->message,
                 is_stored ? "every test ran" : "this run is not stored");
    if (is_stored)
        outcome_say(&ending->outcome);
}

static int run_recorded(Project *project, char **arguments, bool is_enforced, bool is_full, const char *json)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GError) no_store = NULL;
    g_autofree char *folder = command_make_folder(&problem);
    int64_t start = g_get_monotonic_time();
    g_autoptr(Decider) decider = decider_new(
        project, folder, (DeciderOptions){.skipping = is_enforced ? SKIP_UNAFFECTED : SKIP_NOTHING}, &no_store);
    double opening_seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    Ending ending = {.outcome.row = evidence_new(no_store ? no_store->message : ""), .decider = decider};
    Evidence *row = &ending.outcome.row;
    row->is_enforced = is_enforced;
    row->is_full = is_full;

    CommandEnd end = command_run(project, &(Command){arguments, folder, decider, 0}, &problem);
    signal(SIGPIPE, SIG_IGN); /* nobody may be reading the summary */
    row->selection_seconds = opening_seconds + end.deciding_seconds;
    ending.is_complete = !end.interruption;
    if (!problem && no_store && no_store->code != ERROR_MISSING)
        problem = g_steal_pointer(&no_store);
    finish(project, folder, &ending, &problem);
    if (json)
        write_json(&ending.outcome, json);
    if (folder)
        path_remove_all(folder);
    outcome_clear(&ending.outcome);
    return launch_end_as(end.status);
}

static int run(int count, char **arguments)
{
    g_autofree char *flag = NULL;
    g_autofree char *json = NULL;
    gboolean is_full = false;
    const GOptionEntry options[] = {
        {"mode", 0, 0, G_OPTION_ARG_FILENAME, &flag, "off, shadow (the default) or live; REC_MODE overrides it",
         "MODE"},
        {"full", 0, 0, G_OPTION_ARG_NONE, &is_full, "Skip nothing, as on a push to the default branch", NULL},
        {"json", 0, 0, G_OPTION_ARG_FILENAME, &json, "Write what was decided, the times and the misses to FILE",
         "FILE"},
        {0}};
    g_autoptr(Project) project = verb_start(&verb_run, options, &count, &arguments, 1, G_MAXINT);
    if (!project)
        return EXIT_BAD_USAGE;
    Mode mode = project->settings->mode;
    const char *const choices[][2] = {{"--mode", flag}, {"REC_MODE", g_getenv("REC_MODE")}};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (choices[i][1] && *choices[i][1] && !mode_parse(choices[i][1], &mode)) {
            verb_say("%s is \"%s\"; it takes off, shadow or live", choices[i][0], choices[i][1]);
            return EXIT_BAD_USAGE;
        }
    }
    if (mode == MODE_OFF)
        return launch_exec(arguments + 1, environ);
    is_full = is_full || ci_is_on_default_branch();
    return run_recorded(project, arguments + 1, mode == MODE_LIVE && !is_full, is_full, json);
}

const Verb verb_run = {
    "run", "-- COMMAND...",
    "Run the tests, and skip those that nothing has affected.\nThe default mode, shadow, only says "
    "what live would skip. It exits as the command does.",
    run};
