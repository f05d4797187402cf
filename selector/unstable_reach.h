/* R6 for order-unstable functions: whether the static graph leads to one that has changed. */
#ifndef SELECTOR_UNSTABLE_REACH_H
#define SELECTOR_UNSTABLE_REACH_H

#include "core/store/store.h"
#include "core/verify/verify.h"

typedef struct {
    World *world;
    const Store *store;
    Verifier *verifier;
    GHashTable *callers; /* what has been found so far; empty it when a module changes */
} UnstableReach;

UnstableReach unstable_reach_new(World *world, const Store *store, Verifier *verifier);

/* The name of such a function that one of `facts` leads to, or NULL. `shared` are the trace's own facts. */
const char *unstable_reach_find(const UnstableReach *reach, const Trace *trace, const GPtrArray *shared,
                                const GPtrArray *facts);

#endif
