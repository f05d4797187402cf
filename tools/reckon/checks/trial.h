/* Runs the user's tests again and again, out of sight and on a scratch copy of the store. */
#ifndef TOOLS_RECKON_CHECKS_TRIAL_H
#define TOOLS_RECKON_CHECKS_TRIAL_H

#include "tools/reckon/live/command.h"

#define TRIAL_TIMEOUT_OPTION(seconds)                                                                          \
    {                                                                                                          \
        "timeout", 0, 0, G_OPTION_ARG_DOUBLE, seconds, "End each run of the command after so long", "SECONDS"  \
    }

typedef struct {
    Project *project; /* its store is the scratch one until trial_end() */
    char *const *arguments;
    double seconds; /* the limit for a run; 0 to choose one by the first */
    char *scratch, *users_store;
    GHashTable *failing; /* the set of tests that do not pass as things are */
    GHashTable *modules; /* the set of the project's modules that tests load */
    double longest_test;
    int interruption; /* a signal, or 0 */
} Trial;

typedef struct {
    Decider *decider;
    GArray *results; /* TestResult */
    bool is_whole;   /* neither the time limit nor a signal has ended it */
} TrialRun;

/* Records the tests as they are. The caller has set the first three members. Call trial_end() in any case. */
bool trial_begin(Trial *trial, GError **error);

TrialRun trial_run(Trial *trial, DeciderOptions options);
void trial_run_clear(TrialRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrialRun, trial_run_clear)

/* Whether the test failed, and had not in the first run. */
bool trial_broke(const Trial *trial, const TestResult *result);

/* After an interruption it does not return, and ends the process by that signal. */
void trial_end(Trial *trial);

#endif
