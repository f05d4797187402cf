#include "selector/decide.h"

#include "core/verify/causes.h"
#include "selector/cases.h"

/* Without a runner to ask, a test starts as it did in a run whose runner's files are unchanged. */
static void check_launch(const Rules *rules, const Upcoming *test, const Trace *trace, Decision *decision)
{
    bool is_same = digest_same(trace->launch, test->launch);
    if (test->is_listed || !test->last) {
        if (!is_same)
            decision_add(decision, "R3", REASON_NEW_LAUNCH);
        return;
    }
    const char *doubt = changes_since(rules->changes, test->last->run)->doubt;
    if (doubt && !(g_str_equal(trace->run->suite, test->last->run->suite) &&
                   !changes_since(rules->changes, trace->run)->doubt))
        decision_add(decision, "R7", "%s", doubt);
    else if (!doubt && !is_same)
        decision_add(decision, "R3",
                     "its working directory or the variables that the runner sets have changed");
}

static bool knows_failed_cases(const Test *last, const Decision *decision)
{
    g_auto(GStrv) names = g_strsplit(last->detail, "\n", -1);
    for (char **name = names; *name; name++)
        if (!decision->cases || !g_hash_table_contains(decision->cases, *name))
            return false;
    return *names;
}

static Decision *check_trace(const Rules *rules, const Upcoming *test, const Trace *trace)
{
    Decision *decision = decision_new();
    decision->trace = trace;
    rules_check_age(rules, trace->run->time, decision);
    check_launch(rules, test, trace, decision);
    g_autoptr(GPtrArray) facts = trace_facts(rules->store, trace);
    rules_check_facts(rules, trace, facts, facts, decision);
    rules_check_settings(rules, trace, test->name, decision);
    if (!decision->reasons->len && trace->scopes->len)
        cases_decide(rules, test, facts, decision);
    return decision;
}

static guint cost_of(const Decision *decision)
{
    return decision->reasons->len ? G_MAXUINT : decision->running_cases;
}

/* By the trace that leaves least to run; of equals, the newest. NULL if there is none. */
static Decision *check_traces(const Rules *rules, const Upcoming *test)
{
    Decision *best = NULL;
    EACH_POINTER (const Trace, trace, test->traces ? test->traces : store_traces(rules->store, test->name)) {
        bool is_of_suite = test->last && g_str_equal(trace->run->suite, test->last->run->suite);
        if ((!is_of_suite && !digest_same(trace->launch, test->launch)) || (best && !cost_of(best)))
            continue;
        g_autoptr(Decision) attempt = check_trace(rules, test, trace);
        if (!best || cost_of(attempt) < cost_of(best)) {
            g_clear_pointer(&best, decision_free);
            best = g_steal_pointer(&attempt);
        }
    }
    return best;
}

Decision *decide_test(const Rules *rules, const Upcoming *test)
{
    if (modules_are_heavy(rules->world))
        modules_trim(rules->world);
    const Test *last = test->last;
    g_autoptr(Decision) by_trace = check_traces(rules, test);
    Decision *decision = decision_new();
    rules_check_settings(rules, NULL, test->name, decision);
    if (last && last->failed && !(by_trace && knows_failed_cases(last, by_trace)))
        decision_add(decision, "R9", "it failed last time");
    else if (last && last->cause)
        decision_add(decision, last->cause == DUMP__CAUSE__OUTSIDE_PEER ? "R8" : "R4",
                     "its trace is incomplete: %s%s%s%s", cause_words(last->cause).name,
                     *last->detail && !last->failed ? " (" : "", last->failed ? "" : last->detail,
                     *last->detail && !last->failed ? ")" : "");
    if (by_trace)
        decision_merge(decision, by_trace);
    else if (!decision->reasons->len)
        decision_add(decision, "R1", "it has no trace");
    return decision;
}
