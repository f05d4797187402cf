/* R6 for order-unstable functions: whether the static graph leads to one that has changed. Private to the
 * selector. */
#ifndef SELECTOR_UNSTABLE_REACH_H
#define SELECTOR_UNSTABLE_REACH_H

#include "selector/rules.h"

/* A table for Rules.unstable_reach. */
GHashTable *unstable_reach_new(void);

/* The name of such a function that one of `facts` leads to, or NULL. `shared` are the trace's own facts. */
const char *unstable_reach_find(const Rules *rules, const Trace *trace, const GPtrArray *shared,
                                const GPtrArray *facts);

#endif
