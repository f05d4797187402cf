/* Matches what `reckon run` told processes to skip with the tests that they are, and the traces that said so.
 */
#include "analyzer/analysis.h"

static const Trace *find_trace(Store *store, const Skip *skip)
{
    EACH_POINTER (const Trace, trace, store_traces(store, skip->test))
        if (trace->id == skip->trace_id && g_str_equal(trace->run->key, skip->run_key))
            return trace;
    return NULL;
}

/* A run that skips a test does not see what it hands over, or takes. */
static void keep_handovers(const Run *run, const FoundTest *test)
{
    EACH_POINTER (const Fact, fact, run->facts) {
        g_auto(GStrv) names = fact->kind == FACT_HANDOVER ? g_strsplit(fact->name, "\n", 2) : NULL;
        if (names && g_strv_contains((const char *const *)names, test->name))
            g_ptr_array_add(test->suite->facts, (gpointer)fact);
    }
}

static void find_skip(Analysis *analysis, Store *store, GHashTable *skips, FoundTest *test)
{
    g_autoptr(GPtrArray) processes = test_processes(test);
    guint count = 0;
    const Skip *skip = NULL;
    EACH_POINTER (const Process, process, processes) {
        count += process->was_told_to_skip;
        skip = process->was_told_to_skip && skips && !skip ? g_hash_table_lookup(skips, &process->id) : skip;
    }
    if (!count)
        return;
    /* Tests with one command cannot be told apart, and are skipped together. */
    const Trace *trace = skip ? find_trace(store, skip) : NULL;
    if (!trace || count != test->tops->len || (skip->cases && !g_str_equal(skip->test, test->name))) {
        test_set_incomplete(analysis, test, DUMP__CAUSE__WAS_SKIPPED, "");
        return;
    }
    test->skip = skip;
    test->skipped_by = trace;
    keep_handovers(trace->run, test);
    if (test_was_skipped(test))
        g_ptr_array_extend_and_steal(test->facts, trace_facts(store, trace));
}

void skips_find(Analysis *analysis, Store *store, GHashTable *skips)
{
    EACH_POINTER (FoundTest, test, analysis->tests)
        find_skip(analysis, store, skips, test);
}
