/* The store in memory, and reading it. */
#include "core/store/store.h"

#include <errno.h>
#include <stdio.h>

#include "core/store/fact_list.h"
#include "core/store/file.h"
#include "schemas/dump_format.h"

/* For each byte of the file, and on top of that. A few bytes can name millions of facts. */
enum {
    IDS_PER_BYTE = 1,
    SPARE_IDS = 1 << 24,
    USES_PER_BYTE = 1024,
    SPARE_USES = 1 << 30,
    RUN_FACT_WEIGHT = 64
};

static void run_free(gpointer pointer)
{
    Run *run = pointer;
    char *texts[] = {run->key, run->suite, run->runner, run->folder, run->configuration, run->doubt};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_clear_pointer(&run->facts, g_ptr_array_unref);
    g_free(run);
}

static void test_free(gpointer pointer)
{
    Test *test = pointer;
    g_free(test->name);
    g_free(test->detail);
    g_free(test);
}

static void trace_free(Trace *trace)
{
    g_array_unref(trace->scopes);
    g_free(trace->name);
    g_bytes_unref(trace->packed_facts);
    g_free(trace);
}

GPtrArray *store_traces(Store *store, const char *name)
{
    GPtrArray *traces = lists_at(store->traces, name);
    g_ptr_array_set_free_func(traces, (GDestroyNotify)trace_free);
    return traces;
}

GHashTable *store_unstable(Store *store, const char *module)
{
    if (!g_hash_table_contains(store->unstable, module))
        g_hash_table_insert(store->unstable, g_strdup(module), table_new(NULL));
    return g_hash_table_lookup(store->unstable, module);
}

GPtrArray *trace_facts(const Store *store, const Trace *trace)
{
    return fact_list_unpack(store->facts, trace->packed_facts);
}

GPtrArray *trace_all_facts(const Store *store, const Trace *trace)
{
    GPtrArray *facts = trace_facts(store, trace);
    EACH (const Scope, scope, trace->scopes) {
        g_ptr_array_extend_and_steal(facts, fact_list_unpack(store->facts, scope->packed_facts));
        if (facts->len > 2 * facts_limit(store->facts) || scope + 1 == scope_end)
            facts_sort(facts);
    }
    return facts;
}

static void read_facts(Store *store)
{
    g_autoptr(sqlite3_stmt) row =
        store_file_prepare(store->file, "SELECT id, kind, subject, name, version FROM facts ORDER BY id");
    while (store_file_step(store->file, row)) {
        int64_t id = sqlite3_column_int64(row, 0);
        if (id < facts_limit(store->facts) || (uint64_t)id > store->file->size * IDS_PER_BYTE + SPARE_IDS)
            store_file_set_damaged(store->file, "a fact has a bad id");
        else
            facts_restore(store->facts,
                          (Fact){(uint32_t)id, (FactKind)sqlite3_column_int(row, 1), column_text(row, 2),
                                 column_text(row, 3), column_digest(row, 4)});
    }
    store->file->stored_fact_limit = facts_limit(store->facts);
}

/* Lists that stay unpacked weigh more. */
static bool check_facts(Store *store, GBytes *packed, unsigned weight)
{
    StoreFile *file = store->file;
    int64_t count = fact_list_count(store->facts, packed);
    file->fact_uses += (uint64_t)MAX(count, 0) * weight;
    if (count < 0)
        store_file_set_damaged(file, "a fact is missing");
    else if (file->fact_uses > file->size * USES_PER_BYTE + SPARE_USES)
        store_file_set_damaged(file, "its lists of facts are longer than its size allows");
    return !file->error;
}

static void read_runs(Store *store, GHashTable *by_id)
{
    g_autoptr(sqlite3_stmt) row =
        store_file_prepare(store->file, "SELECT id, key, suite, runner, folder, configuration, doubt, time, "
                                        "facts, is_build FROM runs ORDER BY time");
    while (store_file_step(store->file, row)) {
        Run *run = g_new0(Run, 1);
        char **texts[] = {&run->key, &run->suite, &run->runner, &run->folder, &run->configuration, &run->doubt};
        for (int i = 0; i < (int)G_N_ELEMENTS(texts); i++)
            *texts[i] = g_strdup(column_text(row, i + 1));
        g_autoptr(GBytes) packed = column_bytes(row, 8);
        run->id = sqlite3_column_int64(row, 0);
        run->time = (uint64_t)sqlite3_column_int64(row, 7);
        run->is_build = sqlite3_column_int(row, 9);
        run->facts =
            check_facts(store, packed, RUN_FACT_WEIGHT) ? fact_list_unpack(store->facts, packed) : NULL;
        g_ptr_array_add(store->runs, run);
        g_hash_table_insert(by_id, &run->id, run);
    }
}

static Run *run_of(Store *store, GHashTable *by_id, sqlite3_stmt *row)
{
    int64_t id = sqlite3_column_int64(row, 0);
    Run *run = g_hash_table_lookup(by_id, &id);
    if (!run)
        store_file_set_damaged(store->file, "a run is missing");
    return run;
}

static void read_tests(Store *store, GHashTable *runs)
{
    g_autoptr(sqlite3_stmt) row = store_file_prepare(
        store->file, "SELECT run, name, detail, launch, failed, cause, seconds, last_failed FROM tests");
    while (store_file_step(store->file, row)) {
        Test *test = g_new(Test, 1);
        *test = (Test){run_of(store, runs, row),      g_strdup(column_text(row, 1)),
                       g_strdup(column_text(row, 2)), column_digest(row, 3),
                       sqlite3_column_int(row, 4),    (Dump__Cause)sqlite3_column_int(row, 5),
                       sqlite3_column_double(row, 6), (uint64_t)sqlite3_column_int64(row, 7)};
        g_ptr_array_add(store->tests, test);
    }
}

static void read_scopes(Store *store, GHashTable *traces)
{
    g_autoptr(sqlite3_stmt) row = store_file_prepare(
        store->file,
        "SELECT trace, kind, name, facts, parents, time, seconds, result FROM scopes ORDER BY rowid");
    while (store_file_step(store->file, row)) {
        Trace *trace = g_hash_table_lookup(traces, &(int64_t){sqlite3_column_int64(row, 0)});
        if (!trace || (uint64_t)sqlite3_column_int64(row, 1) > SCOPE_PAST) {
            store_file_set_damaged(store->file, "a scope is not known");
            return;
        }
        Scope scope = {(ScopeKind)sqlite3_column_int(row, 1),
                       g_strdup(column_text(row, 2)),
                       column_bytes(row, 3),
                       g_array_new(false, false, sizeof(uint32_t)),
                       (uint64_t)sqlite3_column_int64(row, 5),
                       sqlite3_column_double(row, 6),
                       sqlite3_column_int64(row, 7)};
        const void *parents = sqlite3_column_blob(row, 4);
        g_array_append_vals(scope.parents, parents, (guint)sqlite3_column_bytes(row, 4) / sizeof(uint32_t));
        g_array_append_val(trace->scopes, scope);
        check_facts(store, scope.packed_facts, 1);
    }
    EACH_ENTRY (id, const Trace, trace, traces)
        EACH (const Scope, scope, trace->scopes)
            EACH (const uint32_t, parent, scope->parents)
                if (*parent >= trace->scopes->len)
                    store_file_set_damaged(store->file, "a scope is missing");
}

static void read_unstable(Store *store)
{
    g_autoptr(sqlite3_stmt) row = store_file_prepare(store->file, "SELECT module, name FROM unstable");
    while (store_file_step(store->file, row))
        set_add(store_unstable(store, column_text(row, 0)), column_text(row, 1));
}

static void read_gaps(Store *store)
{
    g_autoptr(sqlite3_stmt) row = store_file_prepare(store->file, "SELECT name FROM gaps");
    while (store_file_step(store->file, row))
        set_add(store->gaps, column_text(row, 0));
}

static void read_traces(Store *store, GHashTable *runs)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(sqlite3_stmt) row =
        store_file_prepare(store->file, "SELECT run, id, name, launch, facts FROM traces ORDER BY id");
    while (store_file_step(store->file, row)) {
        Trace *trace = g_new(Trace, 1);
        *trace = (Trace){sqlite3_column_int64(row, 1), run_of(store, runs, row), g_strdup(column_text(row, 2)),
                         column_digest(row, 3),        column_bytes(row, 4),     scopes_new()};
        g_ptr_array_insert(store_traces(store, trace->name), 0, trace);
        g_hash_table_insert(by_id, &trace->id, trace);
        check_facts(store, trace->packed_facts, 1);
    }
    read_scopes(store, by_id);
}

static void read_file_digests(Store *store, World *world)
{
    g_autoptr(sqlite3_stmt) row = store_file_prepare(store->file, "SELECT identity, digest FROM file_digests");
    while (store_file_step(store->file, row))
        world_remember_digest(world, (uint64_t)sqlite3_column_int64(row, 0), column_digest(row, 1));
}

Store *store_new(void)
{
    Store *store = g_new0(Store, 1);
    store->evidence = evidence_rows_new();
    store->mutants = evidence_mutants_new();
    store->gaps = table_new(NULL);
    store->history = history_new();
    store->facts = facts_new();
    store->runs = g_ptr_array_new_with_free_func(run_free);
    store->tests = g_ptr_array_new_with_free_func(test_free);
    store->traces = lists_new();
    store->unstable = table_new((GDestroyNotify)g_hash_table_unref);
    return store;
}

static Store *open_store(const char *path, World *world, bool to_write, GError **error)
{
    g_autoptr(Store) store = store_new();
    store->file = store_file_open(path, to_write);

    g_autoptr(GHashTable) runs = g_hash_table_new(g_int64_hash, g_int64_equal);
    read_facts(store);
    read_runs(store, runs);
    read_tests(store, runs);
    read_traces(store, runs);
    read_unstable(store);
    read_gaps(store);
    evidence_read(store->file, store->evidence);
    evidence_read_mutants(store->file, store->mutants);
    history_read(store->file, store->history);
    if (world)
        read_file_digests(store, world);
    if (store->file->error) {
        g_propagate_error(error, g_steal_pointer(&store->file->error));
        return NULL;
    }
    if (!to_write)
        g_clear_pointer(&store->file, store_file_close);
    return g_steal_pointer(&store);
}

Store *store_open(World *world, GError **error)
{
    return open_store(world->project->store, world, false, error);
}

Store *store_open_other(const char *path, GError **error)
{
    return open_store(path, NULL, false, error);
}

Store *store_open_to_write(World *world, GError **error)
{
    const char *path = world->project->store;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *ignore_file = g_build_filename(folder, ".gitignore", NULL);
    bool is_ours = !g_file_test(folder, G_FILE_TEST_EXISTS) || g_str_equal(path_base_name(folder), ".reckon");
    if (g_mkdir_with_parents(folder, 0777)) {
        error_set(error, ERROR_FAILED, "cannot make the folder %s for the store: %s", folder,
                  g_strerror(errno));
        return NULL;
    }
    const char *name = path_base_name(path);
    g_autofree char *patterns =
        g_strdup_printf(IGNORE_FILE_HEAD "/%s\n/%s-journal\n/%s.damaged\n", name, name, name);
    if (is_ours && !g_file_test(ignore_file, G_FILE_TEST_EXISTS))
        g_file_set_contents(ignore_file, patterns, -1, NULL);
    return open_store(path, world, true, error);
}

char *store_set_aside(const Project *project, GError **error)
{
    g_autofree char *aside = g_strconcat(project->store, ".damaged", NULL);
    if (!rename(project->store, aside))
        return g_steal_pointer(&aside);
    error_set(error, ERROR_FAILED, "cannot move the damaged store to %s: %s", aside, g_strerror(errno));
    return NULL;
}

void store_free(Store *store)
{
    g_clear_pointer(&store->file, store_file_close);
    g_hash_table_unref(store->traces);
    g_hash_table_unref(store->unstable);
    g_array_unref(store->evidence);
    g_array_unref(store->mutants);
    g_hash_table_unref(store->gaps);
    g_ptr_array_unref(store->tests);
    g_ptr_array_unref(store->runs);
    history_free(store->history);
    facts_free(store->facts);
    g_free(store);
}
