/* What the traces say about which tests and cases can run apart. */
#ifndef LANES_SPLITTING_H
#define LANES_SPLITTING_H

#include "selector/selection.h"

/* Whether the test has cases, and its framework can be made to skip some. */
bool splitting_is_possible(const Store *store, const Trace *trace);

/* Whether the test does something that others need, so that no lane can do without it. */
bool splitting_is_needed_by_others(const Store *store, const Trace *trace);

/* A new set of the tests that run in every lane. */
GHashTable *splitting_find_shared(const Selection *selection);

/* For each scope, a number that cases which depend on each other share; or UINT32_MAX. The caller frees it. */
uint32_t *splitting_find_leaders(const GArray *scopes);

#endif
