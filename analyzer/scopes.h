/* Turns the scopes that were found into those that are stored. Private to the analyzer. */
#ifndef ANALYZER_SCOPES_H
#define ANALYZER_SCOPES_H

#include "analyzer/analysis.h"
#include "core/store/store.h"

/* A new array of the cases, and of all that they inherit. Empty for a test that is not split. */
GArray *scopes_pack(const FoundTest *test, uint64_t time);

/* Appends the cases that a run skipped. For those whose trace verified, the test gets that trace's own facts
 * too. */
void scopes_add_skipped(const Store *store, const FoundTest *test, uint64_t time, GArray *scopes);

#endif
