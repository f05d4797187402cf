#include "tools/reckon/checks/trial.h"

#include "core/store/upkeep.h"
#include "tools/reckon/common/launch.h"
#include "tools/reckon/common/verb.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const double FIRST_RUN_SECONDS = 4 * 3600, SPARE_SECONDS = 20, SLOWDOWN = 10;

/* One that comes between two runs must not leave the scratch folder behind. */
static volatile sig_atomic_t waiting_signal;

static void keep_signal(int number)
{
    waiting_signal = number;
}

static bool run_command(Trial *trial, const char *folder, Decider *decider, double seconds)
{
    CommandEnd end = waiting_signal ? (CommandEnd){.interruption = waiting_signal}
                                    : command_run(trial->project,
                                                  &(Command){trial->arguments, folder, decider, seconds}, NULL);
    trial->interruption = trial->interruption ? trial->interruption : end.interruption;
    return !end.has_timed_out && !end.interruption;
}

static char *make_dump_folder(const Trial *trial)
{
    char *folder = g_build_filename(trial->scratch, "dumps", NULL);
    path_remove_all(folder);
    g_mkdir_with_parents(folder, 0700);
    return folder;
}

/* Sets `is_settled` if a run after this one would have the same traces. */
static bool record(Trial *trial, bool *is_settled, GError **error)
{
    g_autofree char *folder = make_dump_folder(trial);
    g_autoptr(Decider) decider = decider_new(trial->project, folder, (DeciderOptions){0}, NULL);
    if (!run_command(trial, folder, decider, trial->seconds > 0 ? trial->seconds : FIRST_RUN_SECONDS))
        return error_set(error, ERROR_FAILED, "the command did not end in time; raise --timeout");
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) results = test_results_new();
    AnalyzeSummary summary = {.modules = trial->modules, .results = results, .warnings = warnings};
    if (!analyze(trial->project, (const char *const[]){folder, NULL}, (AnalyzeOptions){0}, &summary, error))
        return false;
    *is_settled = true;
    EACH (const TestResult, result, results) {
        trial->longest_test = MAX(trial->longest_test, result->seconds);
        *is_settled &= result->verdict != VERDICT_PASSED || result->cause ||
                       !decision_runs(decider_choice(decider, result)->decision);
        if (result->verdict != VERDICT_PASSED)
            set_add(trial->failing, result->name);
    }
    return summary.traced ||
           error_set(error, ERROR_FAILED, "%s gave no passing test with a trace; try reckon run on it first",
                     trial->arguments[0]);
}

bool trial_begin(Trial *trial, GError **error)
{
    Project *project = trial->project;
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (signal(numbers[i], keep_signal) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
    trial->failing = table_new(NULL);
    trial->modules = table_new(NULL);
    trial->scratch = command_make_folder(error);
    if (!trial->scratch)
        return false;
    trial->users_store = project->store;
    project->store = g_build_filename(trial->scratch, "store.db", NULL);
    upkeep_merge(project, (const char *const[]){trial->users_store, NULL}, &(Upkeep){0}, NULL);
    verb_progress("recording the tests as they are");
    /* The first run may build, and may leave files that the second finds. */
    int64_t start = 0;
    bool is_settled = false;
    for (int i = 0; i < 2 && !is_settled; i++) {
        start = g_get_monotonic_time();
        if (!record(trial, &is_settled, error))
            return false;
    }
    if (trial->seconds <= 0)
        trial->seconds = SPARE_SECONDS + SLOWDOWN * (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return true;
}

TrialRun trial_run(Trial *trial, DeciderOptions options)
{
    g_autofree char *folder = make_dump_folder(trial);
    TrialRun run = {decider_new(trial->project, folder, options, NULL), test_results_new(), false};
    run.is_whole = !trial->interruption && run_command(trial, folder, run.decider, trial->seconds);
    if (run.is_whole)
        analyze_results(trial->project, folder, run.results);
    return run;
}

void trial_run_clear(TrialRun *run)
{
    g_array_unref(run->results);
    decider_free(run->decider);
}

bool trial_broke(const Trial *trial, const TestResult *result)
{
    return result->verdict == VERDICT_FAILED && !g_hash_table_contains(trial->failing, result->name);
}

void trial_end(Trial *trial)
{
    verb_progress(" ");
    if (trial->scratch) {
        path_remove_all(trial->scratch);
        g_free(trial->project->store);
        trial->project->store = trial->users_store;
    }
    g_free(trial->scratch);
    g_hash_table_unref(trial->failing);
    g_hash_table_unref(trial->modules);
    if (trial->interruption)
        _exit(launch_end_as(W_EXITCODE(0, trial->interruption)));
}
