#include "analyzer/analysis.h"

static void suite_free(gpointer pointer)
{
    FoundSuite *suite = pointer;
    g_ptr_array_unref(suite->facts);
    g_free(suite->place.folder);
    g_free(suite->place.configuration);
    g_free(suite->name);
    g_free(suite->doubt);
    g_free(suite);
}

static void test_free(gpointer pointer)
{
    FoundTest *test = pointer;
    EACH (Handover, handover, test->handovers)
        g_free(handover->path);
    g_clear_pointer(&test->split, split_free);
    g_array_unref(test->handovers);
    g_hash_table_unref(test->made);
    g_ptr_array_unref(test->tops);
    g_ptr_array_unref(test->facts);
    g_free(test->name);
    g_free(test->detail);
    g_free(test);
}

Analysis *analysis_new(World *world, Facts *facts, const Recording *recording, const Writes *writes)
{
    Analysis *analysis = g_new(Analysis, 1);
    *analysis = (Analysis){world,
                           facts,
                           recording,
                           writes,
                           g_ptr_array_new_with_free_func(suite_free),
                           g_ptr_array_new_with_free_func(test_free),
                           table_new(NULL),
                           table_new(NULL),
                           NULL,
                           NULL};
    world_set_environment(world, process_environment(recording->root));
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    g_ptr_array_unref(analysis->suites);
    g_ptr_array_unref(analysis->tests);
    g_clear_pointer(&analysis->twins, g_hash_table_unref);
    g_hash_table_unref(analysis->observed);
    g_hash_table_unref(analysis->tests_by_name);
    g_free(analysis);
}

const Fact *analysis_observe(Analysis *analysis, FactKind kind, const char *subject, const char *name)
{
    subject = project_relative(analysis->world->project, subject);
    char letter[] = {(char)kind, '\0'};
    g_autofree char *key = g_strconcat(letter, name, "\1", subject, NULL);
    const Fact *fact = g_hash_table_lookup(analysis->observed, key);
    if (!fact) {
        fact = facts_get(analysis->facts, kind, subject, name,
                         world_observe(analysis->world, kind, subject, name));
        g_hash_table_insert(analysis->observed, g_steal_pointer(&key), (gpointer)fact);
    }
    return fact;
}

void analysis_add(Analysis *analysis, FoundTest *test, FactKind kind, const char *subject, const char *name)
{
    const Fact *fact = analysis_observe(analysis, kind, subject, name);
    if (!digest_known(fact->version))
        test_set_incomplete(analysis, test, DUMP__CAUSE__CHANGED_INPUT, subject);
    test_add_fact(test, fact);
}

void test_aim(FoundTest *test, const Process *process, uint64_t time)
{
    test->sink = test->split && process ? split_scope_at(test->split, process, time)->facts : test->facts;
}

/* Libraries outside the project keep what they have read, in state that links no cases. All cases get that. */
static bool is_shared(const Fact *fact)
{
    if (fact->kind == FACT_VARIABLE)
        return symbol_matches_any(fact->subject, PATTERNS("TZ*", "LANG*", "LC_*", "LOCPATH", "GCONV_PATH"));
    return fact->kind == FACT_MODULE || (fact_is_of_path(fact) && g_path_is_absolute(fact->subject));
}

void test_add_fact(FoundTest *test, const Fact *fact)
{
    g_ptr_array_add(test->split && !is_shared(fact) ? test->sink : test->facts, (gpointer)fact);
}

GPtrArray *test_fact_lists(const FoundTest *test)
{
    GPtrArray *lists = g_ptr_array_new();
    g_ptr_array_add(lists, test->facts);
    for (guint i = 0; test->split && i < test->split->scopes->len; i++)
        g_ptr_array_add(lists, ((FoundScope *)test->split->scopes->pdata[i])->facts);
    return lists;
}

FoundSuite *analysis_add_suite(Analysis *analysis, const Runner *runner, Suite place, char *name)
{
    FoundSuite *suite = g_new(FoundSuite, 1);
    *suite = (FoundSuite){runner, place, NULL, NULL, g_ptr_array_new(), false};
    suite->name = name;
    g_ptr_array_add(analysis->suites, suite);
    return suite;
}

FoundTest *analysis_add_test(Analysis *analysis, FoundSuite *suite, const char *name, Process *top)
{
    g_autofree char *key = g_strdup_printf("%p %s", (void *)suite, name);
    FoundTest *test = g_hash_table_lookup(analysis->tests_by_name, key);
    if (!test) {
        test = g_new(FoundTest, 1);
        *test = (FoundTest){g_strdup(name),
                            suite,
                            g_ptr_array_new(),
                            .signal = SIGNAL_EXIT_0,
                            .facts = g_ptr_array_new(),
                            .handovers = g_array_new(false, false, sizeof(Handover)),
                            .made = table_new(NULL)};
        test->sink = test->facts;
        g_ptr_array_add(analysis->tests, test);
        g_hash_table_insert(analysis->tests_by_name, g_steal_pointer(&key), test);
    }
    if (!top)
        return test;
    g_ptr_array_add(test->tops, top);
    g_autoptr(GPtrArray) processes = g_ptr_array_new();
    process_collect(top, processes);
    EACH_POINTER (Process, process, processes)
        process->test = suite ? test : process->test;
    return test;
}

void test_set_incomplete(const Analysis *analysis, FoundTest *test, Dump__Cause cause, const char *detail)
{
    if (test->cause || !cause)
        return;
    test->cause = cause;
    test->detail = g_strdup(project_relative(analysis->world->project, detail));
}

void suite_set_doubt(FoundSuite *suite, const char *format, ...)
{
    if (suite->doubt)
        return;
    va_list arguments;
    va_start(arguments, format);
    suite->doubt = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

GPtrArray *test_processes(const FoundTest *test)
{
    GPtrArray *processes = g_ptr_array_new();
    EACH_POINTER (Process, top, test->tops)
        process_collect(top, processes);
    return processes;
}
