#include "core/store/history.h"

void origin_clear(Origin *origin)
{
    g_free(origin->commit);
    g_free(origin->variant);
}

static void batch_free(gpointer pointer)
{
    Batch *batch = pointer;
    origin_clear(&batch->origin);
    g_array_unref(batch->results);
    g_free(batch);
}

static void baseline_clear(gpointer baseline)
{
    g_free(((Baseline *)baseline)->commit);
    g_free(((Baseline *)baseline)->set);
}

History *history_new(void)
{
    History *history = g_new(History, 1);
    *history =
        (History){g_ptr_array_new_with_free_func(g_free), NULL, 0, g_ptr_array_new_with_free_func(batch_free),
                  g_array_new(false, false, sizeof(Baseline))};
    g_array_set_clear_func(history->baselines, baseline_clear);
    return history;
}

void history_free(History *history)
{
    g_clear_pointer(&history->indexes, g_hash_table_unref);
    g_ptr_array_unref(history->ids);
    g_ptr_array_unref(history->batches);
    g_array_unref(history->baselines);
    g_free(history);
}

static uint32_t history_index(History *history, const char *id)
{
    if (!history->indexes) {
        history->indexes = g_hash_table_new(g_str_hash, g_str_equal);
        EACH_POINTER (char, known, history->ids)
            g_hash_table_insert(history->indexes, known, GUINT_TO_POINTER(known_index + 1));
    }
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(history->indexes, id));
    if (found)
        return found - 1;
    char *copy = g_strdup(id);
    g_ptr_array_add(history->ids, copy);
    g_hash_table_insert(history->indexes, copy, GUINT_TO_POINTER(history->ids->len));
    return history->ids->len - 1;
}

static Batch *append_batch(History *history, Digest key, const Origin *origin)
{
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){0, key, *origin, .results = g_array_new(false, false, sizeof(Result))};
    batch->origin.commit = g_strdup(origin->commit);
    batch->origin.variant = g_strdup(origin->variant);
    g_ptr_array_add(history->batches, batch);
    return batch;
}

Batch *history_add_batch(History *history, Digest key, const Origin *origin)
{
    EACH_POINTER (const Batch, batch, history->batches)
        if (digest_same(batch->key, key))
            return NULL;
    return append_batch(history, key, origin);
}

void history_add_result(History *history, Batch *batch, const char *id, ResultKind kind, double seconds)
{
    enum { ID_MASK = (1 << 29) - 1 };
    const double longest = 1e9;
    Result result = {history_index(history, id) & ID_MASK, kind & 7,
                     seconds >= 0 && seconds < longest ? (float)seconds : -1};
    g_array_append_val(batch->results, result);
}

void history_add_baseline(History *history, const Baseline *baseline)
{
    for (guint i = history->baselines->len; i--;) {
        const Baseline *other = &g_array_index(history->baselines, Baseline, i);
        if (!g_str_equal(other->commit, baseline->commit) || !g_str_equal(other->set, baseline->set))
            continue;
        if (other->time >= baseline->time)
            return;
        g_array_remove_index(history->baselines, i);
        break;
    }
    Baseline copy = *baseline;
    copy.commit = g_strdup(copy.commit);
    copy.set = g_strdup(copy.set);
    g_array_insert_val(history->baselines, array_upper_bound(history->baselines, copy.time), copy);
}

/* The sort is stable, so reports that were given one time stay in the order in which they came. */
static int compare_batches(gconstpointer left, gconstpointer right)
{
    return COMPARE((*(const Batch *const *)left)->origin.time, (*(const Batch *const *)right)->origin.time);
}

void history_sort(History *history)
{
    g_ptr_array_sort(history->batches, compare_batches);
}

void history_merge(History *history, const History *other)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_int64_hash, g_int64_equal);
    EACH_POINTER (Batch, batch, history->batches)
        g_hash_table_add(known, &batch->key.low);
    EACH_POINTER (const Batch, batch, other->batches) {
        if (g_hash_table_contains(known, &batch->key.low))
            continue;
        Batch *copy = append_batch(history, batch->key, &batch->origin);
        copy->lane = batch->lane;
        copy->is_thinned = batch->is_thinned;
        EACH (const Result, result, batch->results)
            history_add_result(history, copy, history_id(other, result), result->kind, result->seconds);
    }
    EACH (const Baseline, baseline, other->baselines)
        history_add_baseline(history, baseline);
}

const char *where_name(Where where)
{
    return (const char *const[]){"local", "pr", "main"}[where];
}
