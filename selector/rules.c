#include "selector/rules.h"

#include "core/build/tree.h"
#include "core/image/demangle.h"
#include "selector/cases.h"
#include "selector/unstable_reach.h"

#include "core/base/moment.h"
#include "core/verify/causes.h"

enum { REASONS_PER_TRACE = 20 };

static const char *how_it_differs(const Rules *rules, const Fact *fact)
{
    if (fact->kind == FACT_KIND && digest_same(fact->version, world_status_version(FACT_KIND, 0, 0)))
        return "now exists";
    return fact->kind != FACT_WATCHED && verifier_is_gone(rules->verifier, fact) ? "is gone" : "has changed";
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
}

/* What a program writes outside its cases, such as a report, it also writes when it skips them. */
static void check_outputs(const Rules *rules, bool is_outside_cases, const GPtrArray *facts, Decision *decision)
{
    EACH_POINTER (const Fact, fact, facts) {
        if (fact->kind != FACT_LEFT || verifier_holds(rules->verifier, fact))
            continue;
        if (is_outside_cases && !*fact->name)
            decision->must_start = true;
        else if (digest_known(fact->version))
            decision_add(decision, "R3", "%s is not as it left it", fact->subject);
        else
            decision_add(decision, "R3", "it writes %s, which something else reads or changes", fact->subject);
    }
}

void rules_check_facts(const Rules *rules, const Trace *trace, const GPtrArray *shared, const GPtrArray *facts,
                       Decision *decision)
{
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    verifier_find_stale(rules->verifier, shared, facts, rules->by_module, stale);
    for (guint i = 0; i < stale->len && i < REASONS_PER_TRACE; i++) {
        const Fact *fact = stale->pdata[i];
        g_autofree char *thing = fact_describe(fact);
        g_autofree char *detail = g_strconcat(thing, " ", how_it_differs(rules, fact), NULL);
        decision_add_reason(decision, &(Reason){fact_rule(fact), detail, fact});
    }
    if (stale->len > REASONS_PER_TRACE)
        decision_add(decision, fact_rule(stale->pdata[REASONS_PER_TRACE]), "%u more things have changed",
                     stale->len - REASONS_PER_TRACE);
    const char *unstable = stale->len ? NULL : unstable_reach_find(rules, trace, shared, facts);
    g_autofree char *name = unstable ? demangle_name(unstable) : NULL;
    if (name)
        decision_add(decision, "R6", "it may reach the order-unstable function %s, which may have changed",
                     name);
    if (rules->is_live)
        check_outputs(rules, facts == shared && trace->scopes->len, facts, decision);
    else
        check_files(rules, trace, facts, decision);
}

void rules_read_ahead(const Rules *rules)
{
    const GPtrArray *runs = rules->store->runs;
    if (!runs->len || rules->by_module)
        return;
    EACH_POINTER (const Fact, fact, ((const Run *)runs->pdata[runs->len - 1])->facts)
        if (fact->kind == FACT_MODULE && !verifier_holds(rules->verifier, fact) &&
            !modules_read_ahead(rules->world, fact->subject))
            return;
}

bool rules_need_changes(const Rules *rules)
{
    const Settings *settings = rules->world->project->settings;
    return settings->run_all_on->len || settings->depends_paths->len || g_hash_table_size(rules->store->gaps);
}

void rules_check_settings(const Rules *rules, const Trace *trace, const char *id, Decision *decision)
{
    const Settings *settings = rules->world->project->settings;
    if (patterns_match(settings->always, id))
        decision_add(decision, "R9", "reckon.ini says that it always runs");
    bool is_gap = g_hash_table_contains(rules->store->gaps, id);
    if (!trace || !rules_need_changes(rules))
        return;
    EACH_POINTER (const char, path, changes_since(rules->changes, trace->run)->paths) {
        if (is_gap && !tree_is_source(path))
            decision_add(decision, "R7", "%s has changed, and the census found that its trace lacks inputs",
                         path);
        if (patterns_match(settings->run_all_on, path))
            decision_add(decision, "R7", "%s has changed, and run_all_on names it", path);
        EACH_POINTER (const char, pattern, settings->depends_paths)
            if (pattern_matches(pattern, path) &&
                pattern_matches(settings->depends_tests->pdata[pattern_index], id))
                decision_add(decision, "R7", "%s has changed, and reckon.ini says that the test depends on it",
                             path);
    }
}

void rules_check_age(const Rules *rules, uint64_t time, Decision *decision)
{
    int64_t max_age = rules->world->project->settings->max_age;
    if (rules->now > time && (rules->now - time) / 1000 >= (uint64_t)max_age * G_USEC_PER_SEC)
        decision_add(decision, "R4", "its trace is older than max_age");
}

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

Decision *rules_apply(const Rules *rules, const Upcoming *test)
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

static void list_free(gpointer list)
{
    if (list)
        g_ptr_array_unref(list);
}

void rules_init(Rules *rules, World *world, Store *store)
{
    *rules = (Rules){world,
                     store,
                     verifier_new(world, store->facts),
                     .now = moment_now(),
                     .listings = g_hash_table_new_full(NULL, NULL, NULL, list_free),
                     .unstable_reach = unstable_reach_new()};
}

void rules_clear(Rules *rules)
{
    g_clear_pointer(&rules->changes, changes_free);
    verifier_free(rules->verifier);
    g_hash_table_unref(rules->listings);
    g_hash_table_unref(rules->unstable_reach);
}
