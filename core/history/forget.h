/* Keeps the history bounded. */
#ifndef CORE_HISTORY_FORGET_H
#define CORE_HISTORY_FORGET_H

#include "core/base/dials.h"
#include "core/store/history.h"

/* Drops from old batches what no rule looks at any more. Cheap when there is little to drop. */
void history_thin(History *history, const Dials *dials, uint64_t now);

/* Drops the tests that have not run for history_days, unless today's id for them is in the set `listed`. */
void history_forget(History *history, const Dials *dials, uint64_t now, GHashTable *listed,
                    const GArray *aliases);

#endif
