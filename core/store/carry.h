/* Gives a trace cases that its own run left out. */
#ifndef CORE_STORE_CARRY_H
#define CORE_STORE_CARRY_H

#include "core/store/store.h"

/*
 * Appends the named cases of `old`, with all that they inherit. `reference` is a trace of a run that left no
 * case to another lane, or NULL. A case that has a global in common with one of the other run, and did not
 * there, is untraced.
 */
void carry_cases(const Store *store, const Trace *old, const GPtrArray *names, const Trace *reference,
                 GArray *scopes);

/* Completes the first of a test's traces, newest first, from those of the lanes that ran its other cases. */
void carry_between_lanes(const Store *store, const GPtrArray *traces);

#endif
