/* Matches what `reckon run` told processes to skip with the tests that they are, and the traces that said so.
 */
#include "analyzer/analysis.h"

static const Trace *find_trace(Store *store, const Skip *skip)
{
    EACH_POINTER (const Trace, trace, store_traces(store, skip->test))
        if (g_str_equal(trace->run->suite, skip->suite) && g_str_equal(trace->run->key, skip->run_key))
            return trace;
    return NULL;
}

/* A run that skips a test does not see what it hands over, or takes. */
static void keep_handovers(const Run *run, GHashTable *skipped)
{
    EACH_POINTER (const Fact, fact, run->facts) {
        g_auto(GStrv) names = fact->kind == FACT_HANDOVER ? g_strsplit(fact->name, "\n", 2) : NULL;
        for (char **name = names; name && *name; name++) {
            const FoundTest *test = g_hash_table_lookup(skipped, *name);
            if (test)
                g_ptr_array_add(test->suite->facts, (gpointer)fact);
        }
    }
}

static void find_skip(Analysis *analysis, Store *store, FoundTest *test)
{
    GHashTable *skips = analysis->told ? analysis->told->skips : NULL;
    g_autoptr(GPtrArray) processes = test_processes(test);
    guint count = 0;
    const Skip *skip = NULL;
    EACH_POINTER (const Process, process, processes) {
        count += process->was_told_to_skip;
        skip = process->was_told_to_skip && skips && !skip ? g_hash_table_lookup(skips, &process->id) : skip;
    }
    if (!count)
        return;
    if (skip && skip->absence && count == test->tops->len) {
        test->skip = skip;
        test->was_skipped = true;
        test->verdict = VERDICT_UNKNOWN;
        test_set_incomplete(analysis, test, DUMP__CAUSE__WAS_SKIPPED, "");
        return;
    }
    /* Tests with one command cannot be told apart, and are skipped together. */
    const Trace *trace = skip && !skip->absence ? find_trace(store, skip) : NULL;
    if (!trace || count != test->tops->len || (skip->cases && !g_str_equal(skip->test, test->name))) {
        test_set_incomplete(analysis, test, DUMP__CAUSE__WAS_SKIPPED, "");
        return;
    }
    test->skip = skip;
    test->was_skipped = !skip->cases || (skip->runs_no_case && test->verdict == VERDICT_PASSED);
    test->skipped_by = trace;

    if (test->was_skipped)
        g_ptr_array_extend_and_steal(test->facts, trace_facts(store, trace));
}

void skips_find(Analysis *analysis, Store *store)
{
    g_autoptr(GHashTable) skipped = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (FoundTest, test, analysis->tests) {
        find_skip(analysis, store, test);
        if (test->skip)
            g_hash_table_insert(skipped, test->name, test);
    }
    g_autoptr(GHashTable) runs = g_hash_table_new(NULL, NULL);
    EACH_POINTER (const Test, row, store->tests)
        if (g_hash_table_contains(skipped, row->name) && g_hash_table_add(runs, row->run))
            keep_handovers(row->run, skipped);
}
