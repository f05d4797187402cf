#include "analyzer/results.h"

char *results_failed_cases(const FoundTest *test)
{
    GString *names = g_string_new(NULL);
    for (guint i = 0; test->split && test->split->process->status && i < test->split->scopes->len; i++) {
        const FoundScope *scope = test->split->scopes->pdata[i];
        if (scope->has_failed && scope->kind == SCOPE_CASE)
            g_string_append(g_string_append(names, names->len ? "\n" : ""), scope->name);
    }
    return g_string_free(names, false);
}

double results_seconds(const FoundTest *test)
{
    uint64_t total = 0;
    EACH_POINTER (const Process, top, test->tops) {
        uint64_t end = process_end(top->successor ? top->successor : top);
        if (end && process_launch(top))
            total += end - process_launch(top)->time;
    }
    return (double)total / 1e9;
}

static void result_clear(gpointer pointer)
{
    TestResult *result = pointer;
    g_free(result->name);
    g_free(result->failed_cases);
    g_array_unref(result->starts);
    g_array_unref(result->pids);
    g_free(result->detail);
    g_clear_pointer(&result->case_seconds, g_hash_table_unref);
}

GArray *test_results_new(void)
{
    GArray *results = g_array_new(false, false, sizeof(TestResult));
    g_array_set_clear_func(results, result_clear);
    return results;
}

static GArray *find_pids(const FoundTest *test)
{
    GArray *pids = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GPtrArray) processes = test_processes(test);
    EACH_POINTER (const Process, process, processes)
        g_array_append_val(pids, process->pid);
    return pids;
}

void results_add(GArray *results, const FoundTest *test)
{
    TestResult result = {g_strdup(test->name),
                         results_failed_cases(test),
                         g_array_new(false, false, sizeof(uint64_t)),
                         find_pids(test),
                         g_strdup(test->detail ? test->detail : ""),
                         test->split ? table_new(g_free) : NULL,
                         test->verdict,
                         test->cause,
                         test->was_skipped,
                         test->skip,
                         results_seconds(test)};
    EACH_POINTER (const Process, top, test->tops)
        g_array_append_val(result.starts, top->id);
    if (test->split)
        EACH_ENTRY (name, const FoundScope, scope, test->split->cases)
            g_hash_table_insert(result.case_seconds, g_strdup(name),
                                g_memdup2(&(double){(double)scope->nanoseconds / 1e9}, sizeof(double)));
    g_array_append_val(results, result);
}
