#include "core/store/upkeep.h"

#include "core/store/carry.h"
#include "core/store/fact_list.h"

#include <string.h>

enum { RUNS_PER_SUITE = 4 };

static int compare_newest_first(gconstpointer left, gconstpointer right)
{
    return COMPARE((*(const Run *const *)right)->time, (*(const Run *const *)left)->time);
}

void upkeep_prune(Store *store)
{
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (const Test, row, store->tests) {
        g_hash_table_add(needed, row->run);
        g_hash_table_add(names, row->name);
    }
    EACH_ENTRY (name, GPtrArray, traces, store->traces) {
        if (!g_hash_table_contains(names, name))
            g_ptr_array_set_size(traces, 0);
        EACH_POINTER (const Trace, trace, traces)
            g_hash_table_add(needed, trace->run);
    }
    /* Beside those: each suite's latest run, and its latest few that got to their end. */
    g_autoptr(GHashTable) kept = lists_new();
    g_ptr_array_sort(store->runs, compare_newest_first);
    for (guint i = 0; i < store->runs->len; i++) {
        Run *run = store->runs->pdata[i];
        GPtrArray *of_suite = lists_at(kept, run->suite);
        if (!of_suite->len || (!*run->doubt && of_suite->len <= RUNS_PER_SUITE))
            g_ptr_array_add(of_suite, run);
        else if (!g_hash_table_contains(needed, run))
            g_ptr_array_remove_index(store->runs, i--);
    }
}

static GPtrArray *copy_facts(Facts *facts, const GPtrArray *list)
{
    GPtrArray *copy = g_ptr_array_sized_new(list->len);
    EACH_POINTER (const Fact, fact, list)
        g_ptr_array_add(copy, (gpointer)facts_get(facts, fact->kind, fact->subject, fact->name, fact->version));
    return copy;
}

static GBytes *copy_packed(Facts *to, const Facts *from, GBytes *packed)
{
    g_autoptr(GPtrArray) list = fact_list_unpack(from, packed);
    g_autoptr(GPtrArray) copy = copy_facts(to, list);
    facts_sort(copy);
    return fact_list_pack(copy);
}

/* A table from the other store's runs to this one's. */
static GHashTable *merge_runs(Store *store, const Store *other)
{
    g_autoptr(GHashTable) known = table_new(NULL);
    EACH_POINTER (Run, run, store->runs)
        g_hash_table_insert(known, g_strconcat(run->key, run->suite, NULL), run);
    GHashTable *runs = g_hash_table_new(NULL, NULL);
    EACH_POINTER (Run, run, other->runs) {
        g_autofree char *key = g_strconcat(run->key, run->suite, NULL);
        Run *own = g_hash_table_lookup(known, key);
        if (!own) {
            own = g_new(Run, 1);
            *own = (Run){0,
                         g_strdup(run->key),
                         g_strdup(run->suite),
                         g_strdup(run->runner),
                         g_strdup(run->folder),
                         g_strdup(run->configuration),
                         g_strdup(run->doubt),
                         run->time,
                         run->is_build,
                         copy_facts(store->facts, run->facts)};
            g_ptr_array_add(store->runs, own);
        }
        g_hash_table_insert(runs, run, own);
    }
    return runs;
}

/* A lane that left a new test to another knows nothing of it. */
static bool says_more(const Test *test, const Test *other)
{
    bool was_left = test->cause == DUMP__CAUSE__WAS_SKIPPED;
    return was_left != (other->cause == DUMP__CAUSE__WAS_SKIPPED) ? !was_left
                                                                  : test->run->time > other->run->time;
}

static void merge_tests(Store *store, const Store *other, GHashTable *runs)
{
    g_autoptr(GHashTable) known = table_new(NULL);
    EACH_POINTER (Test, test, store->tests)
        g_hash_table_insert(known, g_strconcat(test->run->suite, "\n", test->name, NULL), test);
    EACH_POINTER (const Test, test, other->tests) {
        g_autofree char *key = g_strconcat(test->run->suite, "\n", test->name, NULL);
        Test *own = g_hash_table_lookup(known, key);
        if (!own) {
            own = g_new0(Test, 1);
            g_ptr_array_add(store->tests, own);
        }
        uint64_t last_failed = MAX(own->last_failed, test->last_failed);
        if (!own->run || says_more(test, own)) {
            g_free(own->name);
            g_free(own->detail);
            *own = *test;
            own->run = g_hash_table_lookup(runs, test->run);
            own->name = g_strdup(test->name);
            own->detail = g_strdup(test->detail);
        }
        own->last_failed = last_failed;
    }
}

static void merge_trace(Store *store, const Store *other, const Trace *trace, Run *run)
{
    GPtrArray *traces = store_traces(store, trace->name);
    EACH_POINTER (const Trace, own, traces)
        if (own->run == run)
            return;
    Trace *copy = g_new(Trace, 1);
    *copy = (Trace){0,
                    run,
                    g_strdup(trace->name),
                    trace->launch,
                    copy_packed(store->facts, other->facts, trace->packed_facts),
                    scopes_new()};
    EACH (const Scope, scope, trace->scopes) {
        Scope own = scope_copy(scope);
        g_bytes_unref(own.packed_facts);
        own.packed_facts = copy_packed(store->facts, other->facts, scope->packed_facts);
        g_array_append_val(copy->scopes, own);
    }
    g_ptr_array_add(traces, copy);
}

static void merge(Store *store, const Store *other)
{
    g_autoptr(GHashTable) runs = merge_runs(store, other);
    merge_tests(store, other, runs);
    EACH_ENTRY (name, const GPtrArray, traces, other->traces)
        EACH_POINTER (const Trace, trace, traces)
            merge_trace(store, other, trace, g_hash_table_lookup(runs, trace->run));
    EACH_ENTRY (module, GHashTable, names, other->unstable)
        EACH_ENTRY (name, void, unused, names)
            set_add(store_unstable(store, module), name);
    EACH (const Evidence, row, other->evidence)
        evidence_append_copy(store->evidence, row);
    EACH (const MeasuredMutant, mutant, other->mutants)
        evidence_append_mutant(store->mutants, mutant);
    EACH_ENTRY (name, void, unused, other->gaps)
        set_add(store->gaps, name);
    history_merge(store->history, other->history);
}

static int compare_traces(gconstpointer left, gconstpointer right)
{
    return compare_newest_first(&(*(const Trace *const *)left)->run, &(*(const Trace *const *)right)->run);
}

/* A trace that carries skipped cases is as old as the oldest of them. */
static uint64_t oldest_time(const Trace *trace)
{
    uint64_t time = trace->run->time;
    EACH (const Scope, scope, trace->scopes)
        time = MIN(time, scope->time);
    return time;
}

static void settle_traces(Store *store)
{
    g_autoptr(GHashTable) failures = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (Test, test, store->tests) {
        const Test *other = g_hash_table_lookup(failures, test->name);
        if (!other || other->last_failed < test->last_failed)
            g_hash_table_insert(failures, test->name, test);
    }
    EACH_ENTRY (name, GPtrArray, traces, store->traces) {
        const Test *failure = g_hash_table_lookup(failures, name);
        g_autoptr(GHashTable) kept = lists_new();
        g_ptr_array_sort(traces, compare_traces);
        carry_between_lanes(store, traces);
        for (guint i = 0; i < traces->len; i++) {
            Trace *trace = traces->pdata[i];
            GPtrArray *of_suite = lists_at(kept, trace->run->suite);
            if ((failure && oldest_time(trace) < failure->last_failed) || of_suite->len == TRACES_PER_TEST)
                g_ptr_array_remove_index(traces, i--);
            else
                g_ptr_array_add(of_suite, trace);
        }
    }
}

static guint count_traces(const Store *store)
{
    guint count = 0;
    EACH_ENTRY (name, const GPtrArray, traces, store->traces)
        count += traces->len;
    return count;
}

static uint64_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) ? 0 : (uint64_t)status.st_size;
}

/* Written afresh, its facts are numbered without gaps, and its traces in order. */
static bool rewrite(Store *store, World *world, Upkeep *done, GError **error)
{
    upkeep_prune(store);
    g_autoptr(Store) fresh = store_new();
    merge(fresh, store);
    done->tests = fresh->tests->len;
    done->traces = count_traces(fresh);
    bool is_written = store_replace(store, fresh, world, error);
    done->size = size_of(world->project->store);
    return is_written;
}

bool upkeep_merge(Project *project, const char *const *paths, Upkeep *done, GError **error)
{
    g_autoptr(Store) others = store_new();
    for (; *paths; paths++) {
        g_autoptr(Store) other = store_open_other(*paths, error);
        if (!other)
            return false;
        merge(others, other);
    }
    g_autoptr(World) world = world_new(project);
    g_autoptr(Store) store = store_open_to_write(world, error);
    if (!store)
        return false;
    merge(store, others);
    settle_traces(store);
    return rewrite(store, world, done, error) && upkeep_bound(project, false, error);
}

static bool forget_suite(Store *store, const char *suite, GError **error)
{
    guint before = store->runs->len;
    for (guint i = store->tests->len; i--;)
        if (g_str_equal(((const Test *)store->tests->pdata[i])->run->suite, suite))
            g_ptr_array_remove_index(store->tests, i);
    EACH_ENTRY (name, GPtrArray, traces, store->traces)
        for (guint i = traces->len; i--;)
            if (g_str_equal(((const Trace *)traces->pdata[i])->run->suite, suite))
                g_ptr_array_remove_index(traces, i);
    for (guint i = before; i--;)
        if (g_str_equal(((const Run *)store->runs->pdata[i])->suite, suite))
            g_ptr_array_remove_index(store->runs, i);
    return store->runs->len < before ||
           error_set(error, ERROR_USAGE, "the store has no suite \"%s\"; reckon status lists them", suite);
}

static void drop_before(Store *store, uint64_t time)
{
    EACH_ENTRY (name, GPtrArray, traces, store->traces)
        for (guint i = traces->len; i--;)
            if (((const Trace *)traces->pdata[i])->run->time <= time)
                g_ptr_array_remove_index(traces, i);
}

/* Each test's oldest spare trace or, where none has one, every fourth test's only one. */
static void drop_some(Store *store)
{
    bool has_spares = false;
    guint turn = 0;
    EACH_ENTRY (name, const GPtrArray, traces, store->traces)
        has_spares |= traces->len > 1;
    EACH_ENTRY (name, GPtrArray, traces, store->traces)
        if (has_spares ? traces->len > 1 : traces->len && turn++ % 4 == 0)
            g_ptr_array_remove_index(traces, traces->len - 1);
}

bool upkeep_collect(Project *project, const char *suite, Upkeep *done, GError **error)
{
    const Settings *settings = project->settings;
    int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    for (bool is_first = true; is_first || (done->size > settings->max_size && done->traces);
         is_first = false) {
        g_autoptr(World) world = world_new(project);
        g_autoptr(Store) store = store_open_to_write(world, error);
        guint before = store ? count_traces(store) : 0;
        if (!store || (is_first && suite && !forget_suite(store, suite, error)))
            return false;
        drop_before(store, (uint64_t)MAX(now - settings->max_age + !settings->max_age, 0) * 1000000000U);
        if (!is_first)
            drop_some(store);
        if (!rewrite(store, world, done, error))
            return false;
        done->dropped += before - done->traces;
    }
    return true;
}

bool upkeep_is_sparse(const Store *store)
{
    enum { SPARE_IDS = 1 << 20 };
    return facts_limit(store->facts) > 2 * facts_count(store->facts) + SPARE_IDS;
}

bool upkeep_bound(Project *project, bool is_sparse, GError **error)
{
    return (!is_sparse && size_of(project->store) <= project->settings->max_size) ||
           upkeep_collect(project, NULL, &(Upkeep){0}, error);
}
