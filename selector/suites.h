/* Which tests there are today, and whether there may be others.  */
#ifndef SELECTOR_SUITES_H
#define SELECTOR_SUITES_H

#include "core/runner/runner.h"
#include "selector/changes.h"

typedef struct {
    const char *name;
    GPtrArray *runs;   /* newest first */
    GHashTable *tests; /* a test's id to its Test */
    GPtrArray *listed; /* today's ListedTests, if its runner can list them */
    char *list_error;
    bool is_replaced; /* it is in doubt, and a later one that is not has all its tests */
} KnownSuite;

/* A list that owns its KnownSuites. Asking the runners may add folders to the project. */
GPtrArray *suites_find(Project *project, const Store *store);

/* Makes the build folders of a run known. */
void suites_add_folders(Project *project, const Run *run);

/* Appends a string for each reason why there may be tests that the suites do not name. Sets is_replaced. */
void suites_find_doubts(const GPtrArray *suites, Changes *changes, GPtrArray *doubts);

#endif
