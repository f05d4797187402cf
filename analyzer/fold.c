#include "analyzer/fold.h"

#include "analyzer/results.h"
#include "analyzer/scopes.h"
#include "analyzer/unstable.h"
#include "core/store/upkeep.h"
#include "core/verify/copies.h"

#include "core/store/fact_list.h"

typedef struct {
    Store *store;
    Verifier *verifier;
} Fold;

static Run *add_run(Store *store, const Analysis *analysis, const FoundSuite *suite)
{
    const char *folder = suite->runner ? project_relative(analysis->world->project, suite->place.folder) : "";
    Run *run = g_new(Run, 1);
    *run = (Run){0,
                 g_strdup(analysis->recording->key),
                 g_strdup(suite->name),
                 g_strdup(suite->runner ? suite->runner->name : ""),
                 g_strdup(folder),
                 g_strdup(suite->place.configuration),
                 g_strdup(suite->doubt ? suite->doubt : ""),
                 analysis->recording->start,
                 false,
                 g_ptr_array_ref(suite->facts)};
    g_ptr_array_add(store->runs, run);
    return run;
}

static void revoke_cases(Trace *trace, const Split *split)
{
    EACH (Scope, scope, trace->scopes) {
        const FoundScope *found = scope_is_case(scope) ? g_hash_table_lookup(split->cases, scope->name) : NULL;
        if (found && found->has_failed) {
            scope->kind = SCOPE_UNTRACED_CASE;
            trace->id = 0;
        }
    }
}

/* A trace that nothing in the failing run contradicts may have verified at that moment, and was wrong. */
static void revoke_traces(Store *store, const FoundTest *test)
{
    g_autoptr(GHashTable) things = facts_index_things(test->facts);
    g_autofree char *cases = results_failed_cases(test);
    GPtrArray *traces = store_traces(store, test->name);
    for (guint i = traces->len; i--;) {
        Trace *trace = traces->pdata[i];
        g_autoptr(GPtrArray) facts = trace_facts(store, trace);
        if (facts_contradict(things, facts))
            continue;
        if (*cases && trace->scopes->len)
            revoke_cases(trace, test->split);
        else
            g_ptr_array_remove_index(traces, i);
    }
}

static Trace *trace_new(const Store *store, Run *run, const FoundTest *test)
{
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){0, run, g_strdup(test->name), test->launch, NULL, scopes_pack(test, run->time)};
    if (test->skip)
        scopes_add_skipped(store, test, run->time, trace->scopes);
    trace->packed_facts = fact_list_pack(test->facts);
    return trace;
}

static bool is_repeat_of(const Trace *trace, const Trace *old)
{
    bool is_same =
        digest_same(old->launch, trace->launch) && g_bytes_equal(old->packed_facts, trace->packed_facts);
    /* With the same modules and shared inputs, cases differ only by their own inputs, and the latest will do.
     */
    return is_same && !trace->scopes->len == !old->scopes->len;
}

static const Trace *add_trace(Fold *fold, Run *run, const FoundTest *test)
{
    Trace *trace = trace_new(fold->store, run, test);
    GPtrArray *traces = store_traces(fold->store, test->name);
    if (traces->len && digest_same(((const Trace *)traces->pdata[0])->launch, trace->launch))
        unstable_compare(fold->store, fold->verifier, traces->pdata[0], trace);
    guint kept = 1;
    for (guint i = 0; i < traces->len; i++) {
        const Trace *old = traces->pdata[i];
        if (g_str_equal(old->run->suite, run->suite) && (is_repeat_of(trace, old) || ++kept > TRACES_PER_TEST))
            g_ptr_array_remove_index(traces, i--);
    }
    g_ptr_array_insert(traces, 0, trace);
    return trace;
}

static void set_outcome(Test *row, const FoundTest *test)
{
    if (test->was_skipped && row->detail)
        return;
    g_free(row->detail);
    row->failed = test->verdict == VERDICT_FAILED;
    row->cause = test->cause;
    row->detail = row->failed ? results_failed_cases(test) : g_strdup(test->detail ? test->detail : "");
    row->seconds = results_seconds(test);
}

/* Of the cases that were skipped, so that a test's time stays that of all of it. */
static double seconds_before(const Trace *trace)
{
    double seconds = 0;
    EACH (const Scope, scope, trace->scopes)
        seconds += scope_is_case(scope) && scope->time != trace->run->time ? scope->seconds : 0;
    return seconds;
}

/* `rows` are those of its name, in every suite. */
static void fold_test(Fold *fold, Run *run, const FoundTest *test, GPtrArray *rows)
{
    Store *store = fold->store;
    Test *own = NULL;
    bool is_outdated = false;
    EACH_POINTER (const Test, row, rows)
        if (test_is_absent(test) && g_str_equal(row->run->suite, run->suite))
            return;
    EACH_POINTER (Test, row, rows) {
        bool is_own = g_str_equal(row->run->suite, run->suite);
        own = is_own ? row : own;
        if (test_is_absent(test) || (!is_own && !digest_same(row->launch, test->launch)))
            continue;
        if (row->run->time > run->time)
            is_outdated |= is_own || row->failed;
        else
            set_outcome(row, test);
    }
    if (test->verdict == VERDICT_FAILED)
        revoke_traces(store, test);
    if (!own) {
        own = g_new0(Test, 1);
        own->name = g_strdup(test->name);
        g_ptr_array_add(store->tests, own);
    } else if (own->run->time > run->time) {
        return;
    }
    own->run = run;
    own->last_failed = test->verdict == VERDICT_FAILED ? run->time : own->last_failed;
    own->launch = test->launch;
    set_outcome(own, test);
    if (test->verdict == VERDICT_PASSED && !test->cause && !is_outdated && !test->was_skipped)
        own->seconds += seconds_before(add_trace(fold, run, test));
}

static bool has_lost_its_file(World *world, const Test *row)
{
    EACH_POINTER (const Fact, fact, row->run->facts) {
        bool is_its_file =
            (fact->kind == FACT_MODULE || fact->kind == FACT_TEST_FILE || fact->kind == FACT_ARGUMENT) &&
            strstr(row->name, fact->subject);
        g_autofree char *path = is_its_file ? project_absolute(world->project, fact->subject) : NULL;
        if (path && !world_status(world, path)->st_mode)
            return true;
    }
    return false;
}

static bool same_program(const char *left, const char *right)
{
    size_t length = strcspn(left, " ");
    return length == strcspn(right, " ") && !strncmp(left, right, length);
}

/* make may also have passed over a test because a stamp file was up to date. It then looked at its program. */
static bool is_passed_over(const Analysis *analysis, const Test *row)
{
    EACH_POINTER (const FoundTest, test, analysis->tests)
        if (same_program(test->name, row->name))
            return false;
    g_autofree char *program = g_strndup(row->name, strcspn(row->name, " "));
    EACH_POINTER (const Process, process, analysis->recording->processes)
        EACH_POINTER (const Event, event, process->events)
            if (!process->test && event->kind == DUMP__KIND__PATH && g_str_has_suffix(event->path, program))
                return true;
    return false;
}

/* After a run that got to its end, a test that it did not start is gone if there is a reason for that. */
static void forget_removed_tests(Store *store, const Analysis *analysis, const Run *run)
{
    g_autoptr(GHashTable) absent = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (const FoundTest, test, analysis->tests)
        if (test_is_absent(test))
            g_hash_table_add(absent, test->name);
    g_autoptr(GHashTable) steering = facts_index_things(run->facts);
    for (guint i = store->tests->len; i--;) {
        const Test *row = store->tests->pdata[i];
        if (row->run->time >= run->time || g_hash_table_contains(absent, row->name))
            continue;
        bool is_gone = g_str_equal(row->run->suite, UNKNOWN_SUITE);
        if (g_str_equal(row->run->suite, run->suite) && !*run->runner)
            is_gone = has_lost_its_file(analysis->world, row) ||
                      (facts_contradict(steering, row->run->facts) && !is_passed_over(analysis, row));
        if (is_gone)
            g_ptr_array_remove_index(store->tests, i);
    }
}

/* The user's own makefile or script around ctest may start more than ctest. CMake's `make test` does not. */
static bool wraps_a_runner(const Analysis *analysis, const FoundSuite *suite)
{
    const Process *root = analysis->recording->root;
    return analysis->suites->len > 1 &&
           (facts_find_kind(suite->facts, FACT_CONTENT) ||
            (root && suite->doubt && process_is_interpreter(root) && !root->successor));
}

static void count(const FoundTest *test, AnalyzeSummary *summary)
{
    if (summary->results)
        results_add(summary->results, test);
    if (test_is_absent(test))
        return;
    if (test->verdict == VERDICT_FAILED)
        summary->failed++;
    else if (test->cause)
        summary->incomplete++;
    else
        summary->traced++;
}

void fold_analysis(Store *store, const Analysis *analysis, AnalyzeSummary *summary)
{
    g_autoptr(GHashTable) rows = lists_new();
    EACH_POINTER (Test, row, store->tests)
        g_ptr_array_add(lists_at(rows, row->name), row);
    g_autoptr(GPtrArray) complete = g_ptr_array_new();
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_autoptr(Verifier) verifier = verifier_new(analysis->world, store->facts);
    Fold fold = {store, verifier};
    EACH_POINTER (const FoundSuite, suite, analysis->suites) {
        bool has_tests = suite->runner;
        EACH_POINTER (const FoundTest, test, analysis->tests)
            has_tests |= test->suite == suite;

        bool is_build = !has_tests && !wraps_a_runner(analysis, suite) && !suite->has_lost_dumps;
        if (is_build && !facts_find_kind(suite->facts, FACT_PRODUCT))
            continue;
        Run *run = add_run(store, analysis, suite);
        run->is_build = is_build;
        EACH_POINTER (const Fact, fact, run->facts)
            if (fact->kind == FACT_MODULE)
                copies_keep(analysis->world, fact);
        g_ptr_array_add(runs, run);
        EACH_POINTER (const FoundTest, test, analysis->tests) {
            if (test->suite == suite) {
                fold_test(&fold, run, test, lists_at(rows, test->name));
                count(test, summary);
            }
        }
        if (has_tests && !suite->doubt)
            g_ptr_array_add(complete, run);
        if (has_tests && suite->doubt)
            g_ptr_array_add(summary->warnings, g_strdup_printf("the run of `%s` may have left tests out: %s",
                                                               suite->name, suite->doubt));
    }
    EACH_POINTER (const Run, run, complete)
        forget_removed_tests(store, analysis, run);
    EACH_POINTER (Run, run, runs)
        unstable_add_versions(store, analysis->world, run);
}
