#include "selector/rules.h"

#include "core/verify/causes.h"

enum { REASONS_PER_TRACE = 20 };

static void reason_clear(gpointer reason)
{
    g_free(((Reason *)reason)->detail);
}

GArray *reasons_new(void)
{
    GArray *reasons = g_array_new(false, false, sizeof(Reason));
    g_array_set_clear_func(reasons, reason_clear);
    return reasons;
}

void decision_add(Decision *decision, const char *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    EACH (const Reason, known, decision->reasons)
        if (g_str_equal(known->detail, detail))
            return;
    Reason reason = {rule, g_steal_pointer(&detail)};
    g_array_append_val(decision->reasons, reason);
}

static const char *how_it_differs(const Rules *rules, const Fact *fact)
{
    if (fact->kind == FACT_KIND && digest_same(fact->version, world_status_version(FACT_KIND, 0, 0)))
        return "now exists";
    return fact->kind != FACT_WATCHED && verifier_is_gone(rules->verifier, fact) ? "is gone" : "has changed";
}

static void check_facts(const Rules *rules, const GPtrArray *facts, Decision *decision)
{
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    verifier_find_stale(rules->verifier, facts, rules->by_module, stale);
    for (guint i = 0; i < stale->len && i < REASONS_PER_TRACE; i++) {
        const Fact *fact = stale->pdata[i];
        g_autofree char *thing = fact_describe(fact);
        decision_add(decision, fact_rule(fact), "%s %s", thing, how_it_differs(rules, fact));
    }
    if (stale->len > REASONS_PER_TRACE)
        decision_add(decision, fact_rule(stale->pdata[REASONS_PER_TRACE]), "%u more things have changed",
                     stale->len - REASONS_PER_TRACE);
}

static void check_files(const Rules *rules, const Trace *trace, const GPtrArray *facts, Decision *decision)
{
    const RunChanges *changes = changes_since(rules->changes, trace->run);
    EACH_POINTER (const Fact, fact, facts) {
        const char *source =
            fact->kind == FACT_MODULE ? changes_unbuilt_source(rules->changes, fact->subject) : NULL;
        const char *original = fact->kind == FACT_CONTENT && changes->paths->len
                                   ? changes_original_of(rules->changes, trace->run, fact)
                                   : NULL;
        if (source)
            decision_add(decision, "R7", "%s has changed since %s was built", source, fact->subject);
        if (original && verifier_holds(rules->verifier, fact))
            decision_add(decision, "R7", "%s has changed, and %s is a copy of it", original, fact->subject);
    }
    const Settings *settings = rules->world->project->settings;
    EACH_POINTER (const char, path, changes->paths) {
        if (patterns_match(settings->run_all_on, path))
            decision_add(decision, "R7", "%s has changed, and run_all_on names it", path);
        EACH_POINTER (const char, pattern, settings->depends_paths)
            if (pattern_matches(pattern, path) &&
                pattern_matches(settings->depends_tests->pdata[pattern_index], trace->name))
                decision_add(decision, "R7", "%s has changed, and reckon.ini says that the test depends on it",
                             path);
    }
}

/* Without a runner to ask, a test starts as it did in a run whose runner's files are unchanged. */
static void check_launch(const Rules *rules, const Upcoming *test, const Trace *trace, Decision *decision)
{
    bool is_same = digest_same(trace->launch, test->launch);
    if (test->is_listed || !test->last) {
        if (!is_same)
            decision_add(decision, "R3", "its command or its properties have changed");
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

static void check_trace(const Rules *rules, const Upcoming *test, const Trace *trace, Decision *decision)
{
    int64_t max_age = rules->world->project->settings->max_age;
    if (rules->now > trace->run->time &&
        (rules->now - trace->run->time) / 1000 >= (uint64_t)max_age * G_USEC_PER_SEC)
        decision_add(decision, "R4", "its trace is older than max_age");
    check_launch(rules, test, trace, decision);
    g_autoptr(GPtrArray) facts = trace_facts(rules->store, trace);
    check_facts(rules, facts, decision);
    check_files(rules, trace, facts, decision);
}

static void check_traces(const Rules *rules, const Upcoming *test, Decision *decision)
{
    Decision nearest = {0};
    EACH_POINTER (const Trace, trace, store_traces(rules->store, test->name)) {
        bool is_of_suite = test->last && g_str_equal(trace->run->suite, test->last->run->suite);
        if (!is_of_suite && !digest_same(trace->launch, test->launch))
            continue;
        Decision attempt = {reasons_new(), trace};
        check_trace(rules, test, trace, &attempt);
        if (nearest.trace && attempt.reasons->len) {
            g_array_unref(attempt.reasons);
            continue;
        }
        g_clear_pointer(&nearest.reasons, g_array_unref);
        nearest = attempt;
        if (!nearest.reasons->len)
            break;
    }
    if (!nearest.trace) {
        if (!decision->reasons->len)
            decision_add(decision, "R1", "it has no trace");
        return;
    }
    if (!decision->trace || nearest.reasons->len)
        decision->trace = nearest.trace;
    EACH (const Reason, reason, nearest.reasons)
        decision_add(decision, reason->rule, "%s", reason->detail);
    g_array_unref(nearest.reasons);
}

void rules_apply(const Rules *rules, const Upcoming *test, Decision *decision)
{
    const Test *last = test->last;
    if (patterns_match(rules->world->project->settings->always, test->name))
        decision_add(decision, "R9", "reckon.ini says that it always runs");
    if (last && last->failed)
        decision_add(decision, "R9", "it failed last time");
    else if (last && last->cause)
        decision_add(decision, last->cause == DUMP__CAUSE__OUTSIDE_PEER ? "R8" : "R4",
                     "its trace is incomplete: %s%s%s%s", cause_words(last->cause).name,
                     *last->detail ? " (" : "", last->detail, *last->detail ? ")" : "");
    check_traces(rules, test, decision);
}
