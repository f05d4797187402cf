/* Joins stores, and keeps one bounded. On an error nothing has changed. */
#ifndef CORE_STORE_UPKEEP_H
#define CORE_STORE_UPKEEP_H

#include "core/store/store.h"

enum { TRACES_PER_TEST = 4 }; /* in each suite */

/* The store afterwards. */
typedef struct {
    guint tests, traces, dropped;
    uint64_t size;
} Upkeep;

/* Folds the stores at `paths` into the project's. A test's failure wins over its older traces. */
bool upkeep_merge(Project *project, const char *const *paths, Upkeep *done, GError **error);

/* Drops the traces past max_age, and then the oldest until the store is below max_size. `suite`, unless NULL,
 * goes too. */
bool upkeep_collect(Project *project, const char *suite, Upkeep *done, GError **error);

/* Whether most ids of facts are unused. Only writing the store afresh takes them back. */
bool upkeep_is_sparse(const Store *store);

/* Calls upkeep_collect() if the store is sparse, or has outgrown max_size. */
bool upkeep_bound(Project *project, bool is_sparse, GError **error);

/* Drops the runs that nothing needs any more, in memory. */
void upkeep_prune(Store *store);

#endif
