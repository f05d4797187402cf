/* select: which tests must run, and why. */
#ifndef SELECTOR_SELECTION_H
#define SELECTOR_SELECTION_H

#include "selector/decision.h"

typedef struct {
    GHashTable *decisions; /* by test id */
    GPtrArray *doubts;     /* strings: why the whole suite must run. Empty if it need not */
    World *world;
    GPtrArray *suites; /* KnownSuite; NULL without a store */
    Store *store;      /* NULL if there is none that can be used */
} Selection;

typedef struct {
    GHashTable *changed; /* the user's set of absolute paths, or NULL */
    bool by_module;
} SelectOptions;

/* Never fails: whatever goes wrong becomes a doubt. The caller frees the result, before the project. */
Selection *selection_make(Project *project, const SelectOptions *options);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* A new set of the ids that runners list today; empty unless every suite's runner has listed its tests. */
GHashTable *selection_listed_tests(const Selection *selection);

#endif
