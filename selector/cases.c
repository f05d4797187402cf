#include "selector/cases.h"

#include "core/store/fact_list.h"

#include <string.h>

/* It takes over the reason's detail. */
static void add_reason(Cases *cases, uint32_t scope, Reason reason)
{
    ScopeState *state = &cases->states[scope];
    if (!state->reasons || state->is_pulled) {
        g_clear_pointer(&state->reasons, g_array_unref);
        *state = (ScopeState){reasons_new(), false};
        g_array_append_val(cases->news, scope);
    }

    g_array_append_val(state->reasons, reason);
}

static bool is_distrusted(const Cases *cases, uint32_t scope)
{
    return cases->states[scope].reasons && !cases->states[scope].is_pulled;
}

/* Each heir's reason names the scope that it has the news from. */
static void tell_heirs(Cases *cases, uint32_t origin)
{
    const GArray *scopes = cases->trace->scopes;
    g_assert(cases->states[origin].reasons);
    Reason first = g_array_index(cases->states[origin].reasons, Reason, 0);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(pending, origin);
    g_autofree char *where = scope_describe(scope_at(scopes, origin));
    for (guint i = 0; i < pending->len; i++) {
        uint32_t parent = g_array_index(pending, uint32_t, i);
        g_autofree char *through = parent == origin ? NULL : scope_describe(scope_at(scopes, parent));
        EACH (const uint32_t, next, (const GArray *)cases->heirs->pdata[parent]) {
            uint32_t heir = *next;
            if (is_distrusted(cases, heir))
                continue;
            add_reason(cases, heir,
                       (Reason){first.rule,
                                g_strdup_printf("%s; it inherits that from %s%s%s", first.detail, where,
                                                through ? ", through " : "", through ? through : ""),
                                first.fact});
            g_array_append_val(pending, heir);
        }
    }
}

void cases_distrust(Cases *cases, uint32_t scope, const char *rule, char *detail)
{
    if (is_distrusted(cases, scope)) {
        g_free(detail);
        return;
    }
    add_reason(cases, scope, (Reason){rule, detail, NULL});
    tell_heirs(cases, scope);
}

void cases_pull(Cases *cases, uint32_t scope, const char *why)
{
    ScopeState *state = &cases->states[scope];
    if (state->reasons)
        return;
    add_reason(cases, scope, (Reason){"R3", g_strdup(why), NULL});
    state->is_pulled = true;
}

static void check_scope(Cases *cases, uint32_t index, Decision *found)
{
    const Rules *rules = cases->rules;
    const Scope *scope = scope_at(cases->trace->scopes, index);
    g_autoptr(GPtrArray) facts = fact_list_unpack(rules->store->facts, scope->packed_facts);
    if (scope->kind == SCOPE_UNTRACED_CASE)
        decision_add(found, "R1", "it has no trace");
    if (scope_is_case(scope)) {
        rules_check_age(rules, scope->time, found);
        g_autofree char *id = g_strconcat(cases->trace->name, CASE_SEPARATOR, scope->name, NULL);
        rules_check_settings(rules, cases->trace, id, found);
    }
    rules_check_facts(rules, cases->trace, cases->facts, facts, found);
}

static void check_scopes(Cases *cases, const Test *last)
{
    const GArray *scopes = cases->trace->scopes;
    g_autoptr(GHashTable) failed = set_of_lines(last && last->failed ? last->detail : "");
    Decision found = {.reasons = reasons_new()};
    for (uint32_t i = 0; i < scopes->len; i++) {
        if (scope_is_case(scope_at(scopes, i)) && g_hash_table_contains(failed, scope_at(scopes, i)->name))
            decision_add(&found, "R9", "it failed last time");
        check_scope(cases, i, &found);
        EACH (Reason, reason, found.reasons)
            add_reason(cases, i, (Reason){reason->rule, g_steal_pointer(&reason->detail), reason->fact});
        g_array_set_size(found.reasons, 0);
    }
    g_array_unref(found.reasons);
    for (guint i = 0, count = cases->news->len; i < count; i++)
        tell_heirs(cases, g_array_index(cases->news, uint32_t, i));
}

static void pull_parents(Cases *cases, uint32_t index)
{
    const GArray *scopes = cases->trace->scopes;
    const Scope *scope = scope_at(scopes, index);
    g_autofree char *why = NULL;
    EACH (const uint32_t, parent, scope->parents) {
        if (cases->states[*parent].reasons)
            continue;
        g_autofree char *what = why ? NULL : scope_describe(scope);
        why = why ? why : g_strdup_printf("something that runs depends on it, through %s", what);
        cases_pull(cases, *parent, why);
    }
}

/* A scope that is no case runs only as a part of its heirs, which have their own reasons. */
static void follow_pulls(Cases *cases)
{
    const GArray *scopes = cases->trace->scopes;
    if (!cases->news->len && !cases->has_new_cases)
        return;
    new_links_follow(cases);
    for (uint32_t i = 0; i < scopes->len; i++)
        if (scope_at(scopes, i)->kind == SCOPE_END)
            pull_parents(cases, i);
    for (guint i = 0; i < cases->news->len; i++)
        pull_parents(cases, g_array_index(cases->news, uint32_t, i));
}

static void write_decisions(Cases *cases, GHashTable *names, GHashTable *known, Decision *decision)
{
    decision->cases = table_new((GDestroyNotify)decision_free);
    EACH_ENTRY (name, void, unused, names) {
        uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(known, name)) - 1;
        Decision *of_case = decision_new();
        if (index == UINT32_MAX) {
            decision_add(of_case, "R1", "it is new");
        } else {
            of_case->trace = cases->trace;
            of_case->scope = scope_at(cases->trace->scopes, index);
        }
        if (index != UINT32_MAX && cases->states[index].reasons) {
            g_array_unref(of_case->reasons);
            of_case->reasons = g_array_ref(cases->states[index].reasons);
        }
        decision->running_cases += of_case->reasons->len > 0;
        g_hash_table_insert(decision->cases, g_strdup(name), of_case);
    }
}

void cases_decide(const Rules *rules, const Upcoming *test, const GPtrArray *facts, Decision *decision)
{
    const GArray *scopes = decision->trace->scopes;
    g_autoptr(GArray) news = g_array_new(false, false, sizeof(uint32_t));
    Cases cases = {rules, decision->trace, facts, .news = news};
    g_autoptr(GHashTable) known = scopes_index_cases(scopes);
    g_auto(Roster) roster = roster_find(rules, decision->trace, facts, known);
    if (roster.doubt) {
        decision_add(decision, "R1", "%s", roster.doubt);
        return;
    }
    GHashTable *names = roster.names;
    cases.additions = roster.additions;
    decision->order = g_steal_pointer(&roster.order);
    EACH_ENTRY (name, void, unused, names)
        cases.has_new_cases |= !g_hash_table_contains(known, name);
    cases.states = g_new0(ScopeState, scopes->len);
    cases.heirs = scopes_find_heirs(scopes);
    check_scopes(&cases, test->last);
    follow_pulls(&cases);
    write_decisions(&cases, names, known, decision);
    /* Only cases that are gone may have noticed the change, and the program still has to start and end. */
    for (uint32_t i = 0; i < scopes->len; i++) {
        if (scope_at(scopes, i)->kind == SCOPE_END && is_distrusted(&cases, i) && !decision->running_cases)
            decision_add(decision, "R2", "%s", g_array_index(cases.states[i].reasons, Reason, 0).detail);
        g_clear_pointer(&cases.states[i].reasons, g_array_unref);
    }
    g_free(cases.states);
    g_ptr_array_unref(cases.heirs);
}
