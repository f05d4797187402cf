/*
 * Test runners that know their tests by name. To add one, write its file and list it in runner.c.
 * Plain make and shells name no tests; make.h and shell.h hold what is known of them.
 */
#ifndef CORE_RUNNER_RUNNER_H
#define CORE_RUNNER_RUNNER_H

#include "core/base/digest.h"
#include "core/base/project.h"

typedef enum { VERDICT_PASSED, VERDICT_UNKNOWN, VERDICT_FAILED } Verdict; /* the worse is the greater */

/* How a test tells its runner that it is skipped. The numbers are stored. */
typedef enum {
    SIGNAL_NONE = 0, /* it must never be skipped */
    SIGNAL_EXIT_0 = 1,
    SIGNAL_EXIT_77 = 2,
    SIGNAL_TAP = 3,
    SIGNAL_MESSAGE = 4 /* only if the runner has been served its show_skips() */
} SkipSignal;

/* One recorded call of a runner. Paths are absolute. */
typedef struct {
    const char *const *arguments;
    const char *directory;
    int status;          /* negative if it did not exit */
    GPtrArray *read;     /* what it opened to read, in order */
    GHashTable *written; /* the set of paths that it wrote, and that nothing has written since */
} RunnerCall;

/* Where a runner finds its tests. */
typedef struct {
    char *folder;        /* absolute */
    char *configuration; /* "" if there is only one */
} Suite;

typedef struct {
    char *name;        /* unique in the list */
    char *runner_name; /* what the runner calls it */
    char *qualifier;   /* goes before the name to tell twins apart; or NULL */
    GStrv command;
    char *directory;
    Digest definition;        /* all that says how it is started and judged */
    bool is_judged_by_output; /* or in any other way than by an exit status of 0 */
    bool is_awaited;          /* another test is set to start after it */
    SkipSignal signal;
    Verdict verdict;  /* unknown until judge() */
    GPtrArray *needs; /* ListedTest: those that must run whenever it does */
} ListedTest;

typedef struct {
    const char *name;
    /* By the base name of a program, and its arguments. */
    bool (*is_program)(const char *name, const char *const *arguments);
    /* Whether the file is one of those that define the tests. */
    bool (*defines_tests)(const char *path);
    /* Sets the verdicts that the call has left a record of. NULL if exit statuses are all there is. */
    void (*judge)(const RunnerCall *call, const Suite *suite, GPtrArray *tests);

    /* A runner that can list its tests has these. It opens `suite_file` before it starts any. */
    const char *suite_file;
    /* False if the call ran no suite. */
    bool (*find_suite)(const RunnerCall *call, Suite *suite);
    /* Appends today's tests, less the disabled ones, without changing anything in the suite's folder. */
    bool (*list)(Project *project, const Suite *suite, GPtrArray *tests, GError **error);
    /* If it needs that to show skips: the text to serve it in place of `suite_file`, which the caller frees. */
    char *(*show_skips)(const Suite *suite, const GPtrArray *tests);

    /* Any other has these. The test that a child is, or NULL. */
    ListedTest *(*name_child)(const RunnerCall *call, const char *const *arguments, const char *directory);
    bool (*stops_at_failure)(const char *const *arguments);
} Runner;

extern const Runner automake_runner, cargo_runner, ctest_runner, meson_runner;

/* Each is NULL if there is none. */
const Runner *runner_named(const char *name);
const Runner *runner_of_program(const char *name, const char *const *arguments);

/* A list that owns its ListedTests, or NULL with an error. */
GPtrArray *runner_list(const Runner *runner, Project *project, const Suite *suite, GError **error);

/* It takes over `command`. */
ListedTest *listed_test_new(const char *runner_name, GStrv command, const char *directory);
void listed_test_free(ListedTest *test);

static inline bool listed_test_is_needed_by_others(const ListedTest *test)
{
    return !test->signal || test->is_awaited;
}

/* Equal for tests that start in the same way, which nothing can tell apart. The caller frees it. */
char *runner_launch_key(const char *directory, const char *const *command);

/* Makes the folders of a build and of its sources known. False, with an error, if it is not this project's. */
bool runner_adopt_build(Project *project, const char *folder, const char *sources, GError **error);

/* Text as it may stand in a test's id: on one line, with root-relative paths. The caller frees it. */
char *runner_tidy_id(const Project *project, const char *text);

#endif
