/* One lane's view of a plan. Every id has one place, also one that the plan has never seen. */
#ifndef LANES_SHARE_H
#define LANES_SHARE_H

#include "core/base/json.h"
#include "core/store/history.h"

#define SHARE_OWN RESULT_PASSED

typedef struct {
    guint number, count;
    GHashTable *places;     /* an id to SHARE_OWN or why it does not run here, plus 1 */
    GHashTable *homes;      /* a test that is split to the first lane with a case of it, or to 0 */
    GHashTable *started;    /* the set of the tests that this lane has cases of */
    GHashTable *repeated;   /* a set of ids; they run even if their traces verify */
    GHashTable *non_gating; /* likewise */
    GHashTable *only;       /* one of those two, while nothing else is to run; or NULL */
    guint repeats, unschedulable;
    double budget, pace;
    double planned; /* 0 if the plan's lanes are not of what is affected */
} Share;

/* With no plan, whole tests are shared out by their names. */
Share *share_new(guint number, guint count, const json_t *plan);
void share_free(Share *share);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Share, share_free)

/* Takes from a plan, of which this is that lane, what to leave out and what to repeat. */
void share_add_choices(Share *share, const json_t *plan, guint lane);

/* SHARE_OWN if all or some of the test runs here, or else why not. */
ResultKind share_of_test(const Share *share, const char *test);
ResultKind share_of_case(const Share *share, const char *test, const char *name);

bool share_splits(const Share *share, const char *test);
bool share_repeats(const Share *share, const char *id);

bool share_repeats_cases(const Share *share, const char *test);

/* Whether the plan has the name behind a folder, as a twin's id is. */
bool share_has_twin(const Share *share, const char *name);

#endif
