/* Turns the scopes that were found into those that are stored. Private to the analyzer. */
#ifndef ANALYZER_SCOPES_H
#define ANALYZER_SCOPES_H

#include "analyzer/split.h"
#include "core/store/store.h"

/* A new array of the cases, and of all that they inherit. Empty for a test that is not split. */
GArray *scopes_pack(const FoundTest *test, uint64_t time);

/*
 * Gives a trace the cases that its run skipped, from the trace by which they were skipped, which has just
 * verified for them. `facts` are the new trace's own, and get those of the old one.
 */
void scopes_carry_over(const Store *store, const Trace *old, const GPtrArray *skipped, GArray *scopes,
                       GPtrArray *facts);

#endif
