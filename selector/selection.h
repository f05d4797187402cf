/* select: which tests must run, and why. */
#ifndef SELECTOR_SELECTION_H
#define SELECTOR_SELECTION_H

#include "core/store/store.h"

typedef struct {
    const char *rule; /* "R1" to "R9" */
    char *detail;
} Reason;

typedef struct {
    GArray *reasons;    /* Reason; empty if the test is skipped */
    const Trace *trace; /* the one that verifies, or else the one that the reasons are about; or NULL */
} Decision;

typedef struct {
    GHashTable *decisions; /* by test id */
    GPtrArray *doubts;     /* strings: why the whole suite must run. Empty if it need not */
    Store *store;          /* NULL if there is none that can be used */
} Selection;

typedef struct {
    GHashTable *changed; /* the user's set of absolute paths */
    bool by_module;
} SelectOptions;

/* Never fails: whatever goes wrong becomes a doubt. The caller frees the result. */
Selection *selection_make(Project *project, const SelectOptions *options);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

#endif
