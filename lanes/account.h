/* What became of each test at one commit, over all the runs and lanes there. */
#ifndef LANES_ACCOUNT_H
#define LANES_ACCOUNT_H

#include "core/base/json.h"
#include "core/store/history.h"

typedef struct {
    guint counts[RESULT_UNSCHEDULABLE + 1];
    guint lane; /* the last one that ran it, or 0 */
} Fate;

typedef struct {
    GHashTable *fates; /* by id */
    GHashTable *lanes; /* the set of the numbers of those that have reported */
    guint batches, lane_count;
} Account;

/* Of the batches at `commit` and, unless it is 0, of the last commit of the branch `source`. */
Account account_find(const History *history, const char *variant, const char *commit, uint64_t source);
void account_clear(Account *account);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Account, account_clear)

/* That of a case is its test's, if it has none of its own. Never NULL. */
const Fate *account_fate(const Account *account, const char *id);

/* Words such as "did not run: ...". */
const char *fate_words(const Fate *fate);

/* A new list of sentences, empty if every lane has reported and no test has dropped out. `plan` may be NULL. */
GPtrArray *account_verify(const Account *account, const json_t *plan, guint lanes, GHashTable *listed);

#endif
