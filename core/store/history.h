/* Test results, as they are stored. core/history/ draws the conclusions. */
#ifndef CORE_STORE_HISTORY_H
#define CORE_STORE_HISTORY_H

#include "core/base/digest.h"

#define CASE_SEPARATOR "::"

/* The numbers are stored. Only the first two are results; the others say why a test has none. */
typedef enum {
    RESULT_PASSED,
    RESULT_FAILED,
    RESULT_UNAFFECTED,
    RESULT_ELSEWHERE, /* it is another lane's */
    RESULT_DEFERRED,
    RESULT_WITHHELD,
    RESULT_UNSCHEDULABLE
} ResultKind;

/* An id that ends in the separator stands for the time that a program takes outside its cases. */
typedef struct {
    uint32_t id : 29; /* an index into the history's ids */
    uint32_t kind : 3;
    float seconds; /* negative if not known */
} Result;

typedef enum { WHERE_LOCAL, WHERE_PR, WHERE_MAIN } Where;

/* What results are about. Results of two variants never meet. */
typedef struct {
    char *commit; /* with "+" and a digest behind it if there were uncommitted changes */
    char *variant;
    uint64_t time;
    uint64_t order, source; /* hashes of the order's seed, and of the branch or the person */
    Where where;
} Origin;

/* How a lane did against its plan. */
typedef struct {
    guint number, count; /* 0 for a run that was no lane */
    guint unschedulable;
    double work;    /* the sum of its costs */
    double planned; /* the same, calibrated */
    double spent, budget;
} LaneRun;

/* The results of one run or report. */
typedef struct {
    int64_t row; /* 0 if it is not stored as it is */
    Digest key;  /* equal for the same one given twice */
    Origin origin;
    LaneRun lane;
    bool is_thinned; /* it keeps only what catches are judged by */
    GArray *results;
} Batch;

/* How many functions a set of sources had at a commit of main. The whole project's set is named "". */
typedef struct {
    uint64_t time;
    char *commit, *set;
    guint functions, uncovered;
} Baseline;

typedef struct {
    GPtrArray *ids;
    GHashTable *indexes; /* made when it is first needed */
    guint stored_ids;
    GPtrArray *batches;
    GArray *baselines; /* oldest first */
} History;

History *history_new(void);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

void origin_clear(Origin *origin);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Origin, origin_clear)

/* An empty batch that the history owns; NULL if it has one with that key. It copies `origin`. */
Batch *history_add_batch(History *history, Digest key, const Origin *origin);
void history_add_result(History *history, Batch *batch, const char *id, ResultKind kind, double seconds);

/* It copies the baseline, which replaces an older one of the same commit and set. */
void history_add_baseline(History *history, const Baseline *baseline);

/* Oldest first. */
void history_sort(History *history);
void history_merge(History *history, const History *other);

static inline const char *history_id(const History *history, const Result *result)
{
    return history->ids->pdata[result->id];
}

const char *where_name(Where where);

#endif
