#include "lanes/splitting.h"

#include "core/framework/framework.h"
#include "selector/suites.h"

bool splitting_is_possible(const Store *store, const Trace *trace)
{
    g_autoptr(GPtrArray) facts = trace_facts(store, trace);
    const Framework *framework = fact_framework(facts_find_kind(facts, FACT_CASE_PROGRAM));
    return trace->scopes->len && framework &&
           (framework_skips_by_marks(framework) || framework->skip_arguments);
}

bool splitting_is_needed_by_others(const Store *store, const Trace *trace)
{
    g_autoptr(GPtrArray) facts = trace_all_facts(store, trace);
    EACH_POINTER (const Fact, fact, facts)
        if ((fact->kind == FACT_LEFT && *fact->name) ||
            (fact->kind == FACT_START && *fact->name == '0' + SIGNAL_NONE))
            return true;
    return false;
}

GHashTable *splitting_find_shared(const Selection *selection)
{
    GHashTable *shared = table_new(NULL);
    EACH_ENTRY (name, const Decision, decision, selection->decisions)
        if (decision->trace && splitting_is_needed_by_others(selection->store, decision->trace))
            set_add(shared, name);
    for (guint i = 0; selection->suites && i < selection->suites->len; i++) {
        const GPtrArray *listed = ((const KnownSuite *)selection->suites->pdata[i])->listed;
        for (guint j = 0; listed && j < listed->len; j++)
            if (listed_test_is_needed_by_others(listed->pdata[j]))
                set_add(shared, ((const ListedTest *)listed->pdata[j])->name);
    }
    return shared;
}

static uint32_t find_leader(uint32_t *leaders, uint32_t index)
{
    while (leaders[index] != index)
        index = leaders[index] = leaders[leaders[index]];
    return index;
}

/* A scope such as a suite's set-up joins nothing, unless a case lies behind it. */
uint32_t *splitting_find_leaders(const GArray *scopes)
{
    uint32_t *leaders = g_new(uint32_t, scopes->len + 1);
    g_autofree bool *leads_to_case = g_new(bool, scopes->len + 1);
    g_autofree uint32_t *sizes = g_new0(uint32_t, scopes->len + 1);
    for (uint32_t i = 0; i < scopes->len; i++) {
        leaders[i] = i;
        leads_to_case[i] = scope_is_case(scope_at(scopes, i));
    }
    scopes_mark_heirs(scopes, leads_to_case);
    for (uint32_t i = 0; i < scopes->len; i++)
        EACH (const uint32_t, parent, scope_at(scopes, i)->parents)
            if (leads_to_case[*parent])
                leaders[find_leader(leaders, i)] = find_leader(leaders, *parent);
    for (uint32_t i = 0; i < scopes->len; i++) {
        leaders[i] = find_leader(leaders, i);
        sizes[leaders[i]] += scope_is_case(scope_at(scopes, i));
    }
    for (uint32_t i = 0; i < scopes->len; i++)
        leaders[i] = sizes[leaders[i]] > 1 ? leaders[i] : UINT32_MAX;
    return leaders;
}
