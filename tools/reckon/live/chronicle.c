#include "tools/reckon/live/chronicle.h"

#include "core/history/origin.h"
#include "core/history/record.h"

typedef struct {
    History *history;
    Batch *batch;
    const Share *share;
    bool keeps_absences; /* for `plan --verify` and `escapes` */
} Chronicle;

static void add(const Chronicle *chronicle, const char *test, const char *name, ResultKind kind, double seconds)
{
    g_autofree char *id = g_strconcat(test, name ? CASE_SEPARATOR : NULL, name, NULL);
    if (kind <= RESULT_FAILED || chronicle->keeps_absences)
        history_add_result(chronicle->history, chronicle->batch, id, kind, seconds);
}

/* A part of a program passing is no result of the whole, or another part's failure would look like a flake. */
static void add_ran(const Chronicle *chronicle, const TestResult *result)
{
    g_autoptr(GHashTable) failed = set_of_lines(result->failed_cases);
    bool has_failed = result->verdict == VERDICT_FAILED;
    if (!result->skip || (has_failed && !*result->failed_cases))
        add(chronicle, result->name, NULL, has_failed ? RESULT_FAILED : RESULT_PASSED,
            result->skip ? -1 : result->seconds);
    if (!result->case_seconds || (has_failed && !*result->failed_cases))
        return;
    double start = result->seconds;
    EACH_ENTRY (name, const double, seconds, result->case_seconds) {
        add(chronicle, result->name, name, g_hash_table_contains(failed, name) ? RESULT_FAILED : RESULT_PASSED,
            *seconds);
        start -= *seconds;
    }
    add(chronicle, result->name, "", RESULT_PASSED, MAX(start, 0));
}

static void add_test(const Chronicle *chronicle, const TestResult *result)
{
    const Skip *skip = result->skip;
    if (skip && result->was_skipped && !skip->cases)
        add(chronicle, result->name, NULL, skip->absence ? skip->absence : RESULT_UNAFFECTED, -1);
    else if (!result->was_skipped && result->verdict != VERDICT_UNKNOWN)
        add_ran(chronicle, result);
    for (guint i = 0; chronicle->keeps_absences && skip && skip->cases && i < skip->cases->len; i++) {
        ResultKind absence =
            chronicle->share ? share_of_case(chronicle->share, result->name, skip->cases->pdata[i]) : SHARE_OWN;
        add(chronicle, result->name, skip->cases->pdata[i], absence ? absence : RESULT_UNAFFECTED, -1);
    }
}

Batch *chronicle_add(History *history, const Origin *origin, const GArray *results, const Share *share)
{
    Digest key = {(uint64_t)g_random_int() << 32 | g_random_int(), origin->time};
    Chronicle chronicle = {history, results->len ? history_add_batch(history, key, origin) : NULL, share,
                           share ? !share->only : origin->where == WHERE_PR};
    EACH (const TestResult, result, results)
        if (chronicle.batch)
            add_test(&chronicle, result);
    return chronicle.batch;
}

void chronicle_explain_misses(const Project *project, History *history, Evidence *row)
{
    g_autoptr(GHashTable) ids = table_new(NULL);
    EACH_POINTER (const char, id, row->misses)
        set_add(ids, id);
    g_autoptr(GHashTable) records =
        row->misses->len ? records_of_project(project, history, origin_variant(), ids, NULL) : NULL;
    for (guint i = row->misses->len; records && i--;) {
        const Record *record = g_hash_table_lookup(records, row->misses->pdata[i]);
        if (record && record->disagreements) {
            g_ptr_array_add(row->flaky_misses, g_ptr_array_steal_index(row->misses, i));
            row->failures--;
        }
    }
}
