/*
 * Nobody sees the heap change. So a case that uses a global which points there inherits, from earlier users of
 * it, the inputs and those functions that it could have entered itself had the cache been empty.
 */
#ifndef ANALYZER_CACHES_H
#define ANALYZER_CACHES_H

#include "analyzer/split.h"

/* `heap` is the set of such globals. The scopes have their `uses` and their inputs by now. */
void caches_inherit(Split *split, GHashTable *heap);

#endif
