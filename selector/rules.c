#include "selector/rules.h"

#include "core/build/tree.h"
#include "core/image/demangle.h"

#include "core/base/moment.h"
#include "core/verify/modules.h"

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
    const char *unstable =
        stale->len ? NULL : unstable_reach_find(&rules->unstable_reach, trace, shared, facts);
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

static void list_free(gpointer list)
{
    if (list)
        g_ptr_array_unref(list);
}

void rules_init(Rules *rules, World *world, Store *store)
{
    *rules = (Rules){world, store, verifier_new(world, store->facts), .now = moment_now(),
                     .listings = g_hash_table_new_full(NULL, NULL, NULL, list_free)};
    rules->unstable_reach = unstable_reach_new(world, store, rules->verifier);
}

void rules_clear(Rules *rules)
{
    g_clear_pointer(&rules->changes, changes_free);
    verifier_free(rules->verifier);
    g_hash_table_unref(rules->listings);
    g_hash_table_unref(rules->unstable_reach.callers);
}
