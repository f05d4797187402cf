/* Writes what has changed in memory to the store's file. */
#include "core/store/fact_list.h"
#include "core/store/file.h"
#include "core/store/store.h"

static void mark_facts(const GPtrArray *list, bool *is_used)
{
    EACH_POINTER (const Fact, fact, list)
        is_used[fact->id] = true;
}

static void write_runs(Store *store, bool *is_used)
{
    StoreFile *file = store->file;
    g_autoptr(GHashTable) ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(sqlite3_stmt) insert =
        store_file_prepare(file, "INSERT INTO runs (key, suite, runner, folder, configuration, doubt, time, "
                                 "facts, is_build) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    EACH_POINTER (Run, run, store->runs) {
        if (!run->id) {
            g_autoptr(GBytes) packed = fact_list_pack(run->facts);
            store_file_run(file, insert, "ttttttibi", run->key, run->suite, run->runner, run->folder,
                           run->configuration, run->doubt, (int64_t)run->time, packed, (int64_t)run->is_build);
            run->id = sqlite3_last_insert_rowid(file->database);
        }
        g_hash_table_add(ids, &run->id);
        mark_facts(run->facts, is_used);
    }
    store_file_keep_only(file, "runs", ids);
}

static void write_scopes(StoreFile *file, const Trace *trace)
{
    g_autoptr(sqlite3_stmt) insert =
        trace->scopes->len ? store_file_prepare(file, "INSERT INTO scopes (trace, kind, name, facts, parents, "
                                                      "time, seconds, result) VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
                           : NULL;
    EACH (const Scope, scope, trace->scopes) {
        g_autoptr(GBytes) parents =
            g_bytes_new_static(scope->parents->data, scope->parents->len * sizeof(uint32_t));
        store_file_run(file, insert, "iitbbiri", trace->id, (int64_t)scope->kind, scope->name,
                       scope->packed_facts, parents, (int64_t)scope->time, scope->seconds, scope->result);
    }
}

static void mark_packed(const Store *store, GBytes *packed, bool *is_used)
{
    g_autoptr(GPtrArray) facts = fact_list_unpack(store->facts, packed);
    mark_facts(facts, is_used);
}

static void write_unstable(const Store *store)
{
    store_file_execute(store->file, "DELETE FROM unstable");
    g_autoptr(sqlite3_stmt) insert =
        store_file_prepare(store->file, "INSERT INTO unstable (module, name) VALUES (?, ?)");
    EACH_ENTRY (module, GHashTable, names, store->unstable)
        EACH_ENTRY (name, void, unused, names)
            store_file_run(store->file, insert, "tt", module, name);
}

static void write_gaps(const Store *store)
{
    store_file_execute(store->file, "DELETE FROM gaps");
    g_autoptr(sqlite3_stmt) insert = store_file_prepare(store->file, "INSERT INTO gaps (name) VALUES (?)");
    EACH_ENTRY (name, void, unused, store->gaps)
        store_file_run(store->file, insert, "t", name);
}

static void write_traces(Store *store, bool *is_used)
{
    StoreFile *file = store->file;
    g_autoptr(GHashTable) ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(sqlite3_stmt) insert =
        store_file_prepare(file, "INSERT INTO traces (run, name, launch, facts) VALUES (?, ?, ?, ?)");
    EACH_ENTRY (name, GPtrArray, traces, store->traces) {
        for (guint i = traces->len; i--;) { /* newer ones get higher ids */
            Trace *trace = traces->pdata[i];
            if (!trace->id) {
                store_file_run(file, insert, "itdb", trace->run->id, trace->name, &trace->launch,
                               trace->packed_facts);
                trace->id = sqlite3_last_insert_rowid(file->database);
                write_scopes(file, trace);
            }
            g_hash_table_add(ids, &trace->id);
            mark_packed(store, trace->packed_facts, is_used);
            EACH (const Scope, scope, trace->scopes)
                mark_packed(store, scope->packed_facts, is_used);
        }
    }
    store_file_keep_only(file, "traces", ids);
    store_file_execute(file, "DELETE FROM scopes WHERE trace NOT IN (SELECT id FROM traces)");
}

static void write_tests(Store *store)
{
    store_file_execute(store->file, "DELETE FROM tests");
    g_autoptr(sqlite3_stmt) insert =
        store_file_prepare(store->file, "INSERT INTO tests (run, name, launch, failed, cause, detail, seconds, "
                                        "last_failed) VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    EACH_POINTER (const Test, test, store->tests)
        store_file_run(store->file, insert, "itdiitri", test->run->id, test->name, &test->launch,
                       (int64_t)test->failed, (int64_t)test->cause, test->detail, test->seconds,
                       (int64_t)test->last_failed);
}

static void write_facts(Store *store, const bool *is_used)
{
    StoreFile *file = store->file;
    g_autoptr(sqlite3_stmt) insert =
        store_file_prepare(file, "INSERT INTO facts (id, kind, subject, name, version) VALUES (?, ?, ?, ?, ?)");
    g_autoptr(sqlite3_stmt) delete = store_file_prepare(file, "DELETE FROM facts WHERE id = ?");
    for (int64_t id = 1; id < facts_limit(store->facts); id++) {
        const Fact *fact = facts_by_id(store->facts, (uint64_t)id);
        if (fact && is_used[id] && id >= file->stored_fact_limit)
            store_file_run(file, insert, "iittd", id, (int64_t)fact->kind, fact->subject, fact->name,
                           &fact->version);
        else if (fact && !is_used[id] && id < file->stored_fact_limit)
            store_file_run(file, delete, "i", id);
    }
}

static void write_file_digests(StoreFile *file, World *world)
{
    store_file_execute(file, "DELETE FROM file_digests");
    g_autoptr(sqlite3_stmt) insert =
        store_file_prepare(file, "INSERT INTO file_digests (identity, digest) VALUES (?, ?)");
    EACH_ENTRY (key, const FileDigest, known, world->file_digests)
        if (known->used)
            store_file_run(file, insert, "id", (int64_t)known->identity, &known->digest);
}

bool store_commit(Store *store, World *world, GError **error)
{
    g_autofree bool *is_used = g_new0(bool, facts_limit(store->facts));
    write_runs(store, is_used);
    write_traces(store, is_used);
    write_tests(store);
    write_unstable(store);
    write_gaps(store);
    evidence_write(store->file, store->evidence);
    evidence_write_mutants(store->file, store->mutants);
    history_write(store->file, store->history);
    write_facts(store, is_used);
    write_file_digests(store->file, world);
    store_file_commit(store->file);
    if (!store->file->error)
        return true;
    g_propagate_error(error, g_error_copy(store->file->error));
    return false;
}

bool store_replace(Store *store, Store *fresh, World *world, GError **error)
{
    fresh->file = g_steal_pointer(&store->file);
    fresh->file->stored_fact_limit = 0;
    store_file_execute(fresh->file, "DELETE FROM scopes; DELETE FROM traces; DELETE FROM runs; DELETE FROM "
                                    "facts; DELETE FROM batches; DELETE FROM result_ids");
    if (!store_commit(fresh, world, error))
        return false;
    store_file_execute(fresh->file, "VACUUM"); /* if this fails the file is only larger */
    return true;
}
