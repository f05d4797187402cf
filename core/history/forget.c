#include "core/history/forget.h"

#include "core/base/moment.h"
#include "core/history/aliases.h"

static const double SLACK_DAYS = 7;

static gpointer key_of(const Result *result, const char *text)
{
    return GSIZE_TO_POINTER(digest_mix_number(digest_text(text), result->id).low);
}

/* How many of the oldest batches must be thin. It waits until that is worth a pass over all of them. */
static guint count_old(const History *history, const Dials *dials, uint64_t now)
{
    double results = 0;
    guint old = 0;
    bool is_due = false;
    for (guint i = history->batches->len; i--;) {
        const Batch *batch = history->batches->pdata[i];
        double age = days_between(batch->origin.time, now);
        results += batch->is_thinned ? 0 : batch->results->len;
        old = !old && (age > dials->history_days || results > 0.9 * dials->history_results) ? i + 1 : old;
        is_due |=
            !batch->is_thinned && (age > dials->history_days + SLACK_DAYS || results > dials->history_results);
    }
    return is_due ? old : 0;
}

/* A pass counts beside a failure at its commit, as the end of a red stretch, or as a test's last duration. */
void history_thin(History *history, const Dials *dials, uint64_t now)
{
    history_sort(history);
    guint old = count_old(history, dials, now);
    g_autoptr(GHashTable) failures = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) last_passes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) red = g_hash_table_new(NULL, NULL);
    for (guint i = 0; old && i < history->batches->len; i++) {
        Batch *batch = history->batches->pdata[i];
        EACH (const Result, result, batch->results) {
            if (result->kind == RESULT_FAILED)
                g_hash_table_add(failures, key_of(result, batch->origin.commit));
            else if (result->kind == RESULT_PASSED)
                g_hash_table_insert(last_passes, key_of(result, batch->origin.variant), batch);
        }
    }
    for (guint i = 0; i < old; i++) {
        Batch *batch = history->batches->pdata[i];
        guint count = 0;
        EACH (const Result, result, batch->results) {
            gpointer test = key_of(result, batch->origin.variant);
            bool is_main = batch->origin.where == WHERE_MAIN;
            bool is_kept = result->kind == RESULT_FAILED;
            if (is_kept && is_main)
                g_hash_table_add(red, test);
            if (result->kind == RESULT_PASSED)
                is_kept = (is_main && g_hash_table_remove(red, test)) ||
                          g_hash_table_lookup(last_passes, test) == batch ||
                          g_hash_table_contains(failures, key_of(result, batch->origin.commit));
            if (is_kept)
                g_array_index(batch->results, Result, count++) = *result;
        }
        batch->row = count == batch->results->len && batch->is_thinned ? batch->row : 0;
        batch->results->len = count;
        batch->is_thinned = true;
    }
}

/* An empty batch stays, so that its report is not taken again. */
void history_forget(History *history, const Dials *dials, uint64_t now, GHashTable *listed,
                    const GArray *aliases)
{
    g_autoptr(GHashTable) living = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (const Batch, batch, history->batches)
        EACH (const Result, result, batch->results)
            if (days_between(batch->origin.time, now) <= dials->history_days)
                g_hash_table_add(living, (gpointer)history_id(history, result));
    EACH_POINTER (Batch, batch, history->batches) {
        if (days_between(batch->origin.time, now) <= dials->history_days)
            continue;
        guint count = 0;
        EACH (const Result, result, batch->results) {
            g_autofree char *today = aliases_follow(aliases, history_id(history, result), batch->origin.time);
            if (g_hash_table_contains(living, today) || g_hash_table_contains(listed, today) ||
                g_hash_table_contains(living, history_id(history, result)))
                g_array_index(batch->results, Result, count++) = *result;
        }
        batch->row = count == batch->results->len ? batch->row : 0;
        batch->results->len = count;
    }
}
