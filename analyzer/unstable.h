/* Finds functions that come and go in a test's traces although nothing has changed. Private to the analyzer. */
#ifndef ANALYZER_UNSTABLE_H
#define ANALYZER_UNSTABLE_H

#include "core/store/store.h"
#include "core/verify/verify.h"

/* Adds to the store's order-unstable functions those that two traces of one test disagree about. */
void unstable_compare(Store *store, Verifier *verifier, const Trace *old, const Trace *fresh);

/* Gives a run the present version of each such function in its modules. */
void unstable_add_versions(Store *store, World *world, Run *run);

#endif
