/*
 * Test runners that know their tests by name. To add one, write its file and list it in runner.c.
 * Plain make and shells name no tests; make.h and shell.h hold what is known of them.
 */
#ifndef CORE_RUNNER_RUNNER_H
#define CORE_RUNNER_RUNNER_H

#include "core/base/digest.h"
#include "core/base/project.h"

/* One recorded call of a runner. Paths are absolute. */
typedef struct {
    const char *const *arguments;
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
    GStrv command;
    char *directory;
    Digest definition;        /* all that says how it is started and judged */
    bool is_judged_by_output; /* or in any other way than by an exit status of 0 */
    GPtrArray *needs;         /* ListedTest: those that must run whenever it does */
} ListedTest;

typedef struct {
    const char *name; /* of its program */

    /* False if the call ran no suite. */
    bool (*find_suite)(const RunnerCall *call, Suite *suite);

    /* Appends today's tests, less the disabled ones, without changing anything in the suite's folder. */
    bool (*list)(Project *project, const Suite *suite, GPtrArray *tests, GError **error);

    /* Whether the file is one of those that define the tests. */
    bool (*defines_tests)(const char *path);

    /* The set of runner_names that failed in the call; NULL if that cannot be known. */
    GHashTable *(*failures)(const RunnerCall *call, const Suite *suite);
} Runner;

extern const Runner ctest_runner;

/* NULL if there is none. */
const Runner *runner_named(const char *name);

/* A list that owns its ListedTests, or NULL with an error. */
GPtrArray *runner_list(const Runner *runner, Project *project, const Suite *suite, GError **error);

/* Text as it may stand in a test's id: on one line, with root-relative paths. The caller frees it. */
char *runner_tidy_id(const Project *project, const char *text);

#endif
