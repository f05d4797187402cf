/* The history's tables. */
#include "core/store/file.h"

#define BATCH_COLUMNS                                                                                          \
    "key, commit_id, variant, time, order_seed, source, place, lane, lanes, unschedulable, work, planned, "    \
    "spent, budget, thinned, results"

static void read_ids(StoreFile *file, History *history)
{
    g_autoptr(sqlite3_stmt) row = store_file_prepare(file, "SELECT ids FROM result_ids");
    const char *ids = store_file_step(file, row) ? column_text(row, 0) : "";
    for (size_t at = 0, size = *ids ? (size_t)sqlite3_column_bytes(row, 0) : 0; at < size;
         at += strlen(ids + at) + 1)
        g_ptr_array_add(history->ids, g_strdup(ids + at));
    history->stored_ids = history->ids->len;
}

static double column_seconds(sqlite3_stmt *row, int column)
{
    double seconds = sqlite3_column_double(row, column);
    return seconds > 0 ? MIN(seconds, INT32_MAX) : 0;
}

static void read_batch(StoreFile *file, History *history, sqlite3_stmt *row)
{
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){sqlite3_column_int64(row, 16),
                     column_digest(row, 0),
                     {g_strdup(column_text(row, 1)), g_strdup(column_text(row, 2)),
                      (uint64_t)sqlite3_column_int64(row, 3), (uint64_t)sqlite3_column_int64(row, 4),
                      (uint64_t)sqlite3_column_int64(row, 5), (Where)sqlite3_column_int(row, 6)},
                     {(guint)sqlite3_column_int(row, 7), (guint)sqlite3_column_int(row, 8),
                      (guint)sqlite3_column_int(row, 9), column_seconds(row, 10), column_seconds(row, 11),
                      column_seconds(row, 12), column_seconds(row, 13)},
                     sqlite3_column_int(row, 14),
                     g_array_new(false, false, sizeof(Result))};
    const void *results = sqlite3_column_blob(row, 15);
    g_array_append_vals(batch->results, results, (guint)sqlite3_column_bytes(row, 15) / sizeof(Result));
    g_ptr_array_add(history->batches, batch);
    bool is_sound = batch->origin.where <= WHERE_MAIN;
    EACH (const Result, result, batch->results)
        is_sound &= result->id < history->ids->len && result->kind <= RESULT_UNSCHEDULABLE &&
                    result->seconds <= (float)INT32_MAX;
    if (!is_sound)
        store_file_set_damaged(file, "a result is not known");
}

void history_read(StoreFile *file, History *history)
{
    read_ids(file, history);
    g_autoptr(sqlite3_stmt) batch =
        store_file_prepare(file, "SELECT " BATCH_COLUMNS ", id FROM batches ORDER BY id");
    while (store_file_step(file, batch))
        read_batch(file, history, batch);
    history_sort(history);
    g_autoptr(sqlite3_stmt) row = store_file_prepare(
        file, "SELECT time, commit_id, name, functions, uncovered FROM baselines ORDER BY time");
    while (store_file_step(file, row)) {
        Baseline baseline = {(uint64_t)sqlite3_column_int64(row, 0), g_strdup(column_text(row, 1)),
                             g_strdup(column_text(row, 2)), (guint)sqlite3_column_int(row, 3),
                             (guint)sqlite3_column_int(row, 4)};
        g_array_append_val(history->baselines, baseline);
    }
}

static void write_ids(StoreFile *file, const History *history)
{
    GString *ids = g_string_new(NULL);
    EACH_POINTER (const char, id, history->ids)
        g_string_append_len(ids, id, (gssize)strlen(id) + 1);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(ids);
    store_file_execute(file, "DELETE FROM result_ids");
    g_autoptr(sqlite3_stmt) insert = store_file_prepare(file, "INSERT INTO result_ids VALUES (?)");
    store_file_run(file, insert, "b", bytes);
}

static void write_batches(StoreFile *file, const History *history)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(sqlite3_stmt) insert =
        store_file_prepare(file, "INSERT INTO batches (" BATCH_COLUMNS
                                 ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    EACH_POINTER (Batch, batch, history->batches) {
        const Origin *origin = &batch->origin;
        const LaneRun *lane = &batch->lane;
        if (!batch->row) {
            g_autoptr(GBytes) results =
                g_bytes_new_static(batch->results->data, batch->results->len * sizeof(Result));
            store_file_run(file, insert, "dttiiiiiiirrrrib", &batch->key, origin->commit, origin->variant,
                           (int64_t)origin->time, (int64_t)origin->order, (int64_t)origin->source,
                           (int64_t)origin->where, (int64_t)lane->number, (int64_t)lane->count,
                           (int64_t)lane->unschedulable, lane->work, lane->planned, lane->spent, lane->budget,
                           (int64_t)batch->is_thinned, results);
            batch->row = sqlite3_last_insert_rowid(file->database);
        }
        g_hash_table_add(rows, &batch->row);
    }
    store_file_keep_only(file, "batches", rows);
}

void history_write(StoreFile *file, const History *history)
{
    if (history->ids->len != history->stored_ids)
        write_ids(file, history);
    write_batches(file, history);
    store_file_execute(file, "DELETE FROM baselines");
    g_autoptr(sqlite3_stmt) insert = store_file_prepare(file, "INSERT INTO baselines VALUES (?, ?, ?, ?, ?)");
    EACH (const Baseline, baseline, history->baselines)
        store_file_run(file, insert, "ittii", (int64_t)baseline->time, baseline->commit, baseline->set,
                       (int64_t)baseline->functions, (int64_t)baseline->uncovered);
}
