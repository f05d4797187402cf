#include "analyzer/unstable.h"

#include "core/framework/framework.h"
#include "core/store/fact_list.h"

#include <string.h>

enum { WHOLE = UINT32_MAX };

static GPtrArray *own_facts(const Store *store, const Trace *trace, uint32_t index)
{
    return fact_list_unpack(store->facts, index == WHOLE ? trace->packed_facts
                                                         : scope_at(trace->scopes, index)->packed_facts);
}

/* With all that it inherits. NULL for a case whose functions were mixed with those of other threads. */
static GPtrArray *all_facts(const Store *store, const Trace *trace, uint32_t index)
{
    g_autoptr(GPtrArray) facts = trace_facts(store, trace);
    g_autoptr(GArray) indexes = g_array_new(false, false, sizeof(uint32_t));
    if (index != WHOLE)
        g_array_append_val(indexes, index);
    scopes_add_inherited(trace->scopes, indexes);
    EACH (const uint32_t, inherited, indexes) {
        ScopeKind kind = scope_at(trace->scopes, *inherited)->kind;
        if (kind == SCOPE_OVERLAP || kind == SCOPE_THREAD || kind == SCOPE_UNTRACED_CASE)
            return NULL;
        g_ptr_array_extend_and_steal(facts, own_facts(store, trace, *inherited));
    }
    return g_steal_pointer(&facts);
}

static void add_missing(Store *store, const GPtrArray *these, const GPtrArray *from)
{
    /* By name, since one trace may have it with its lines and the other without. */
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_POINTER (const Fact, fact, from)
        if (fact_is_of_function(fact))
            g_hash_table_add(names, (gpointer)fact->name);
    EACH_POINTER (const Fact, fact, these) {
        const char *colon = strchr(fact->name, ':');
        if (fact_is_of_function(fact) && fact->kind != FACT_UNPROBED &&
            !g_hash_table_contains(names, fact->name) && !framework_owning(colon ? colon + 1 : fact->name))
            set_add(store_unstable(store, fact->subject), fact->name);
    }
}

static void compare(Store *store, Verifier *verifier, const Trace *old, uint32_t old_index, const Trace *fresh,
                    uint32_t index)
{
    g_autoptr(GPtrArray) old_all = all_facts(store, old, old_index);
    g_autoptr(GPtrArray) fresh_all = old_all ? all_facts(store, fresh, index) : NULL;
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    if (fresh_all)
        verifier_find_stale(verifier, old_all, old_all, false, stale);
    if (!fresh_all || stale->len)
        return;
    g_autoptr(GPtrArray) old_own = own_facts(store, old, old_index);
    g_autoptr(GPtrArray) fresh_own = own_facts(store, fresh, index);
    add_missing(store, old_own, fresh_all);
    add_missing(store, fresh_own, old_all);
}

static bool holds(Verifier *verifier, const Store *store, GBytes *packed)
{
    g_autoptr(GPtrArray) facts = fact_list_unpack(store->facts, packed);
    EACH_POINTER (const Fact, fact, facts)
        if (fact_is_of_function(fact) && !verifier_holds(verifier, fact))
            return false;
    return true;
}

void unstable_compare(Store *store, Verifier *verifier, const Trace *old, const Trace *fresh)
{
    if (!old->scopes->len && !fresh->scopes->len && !g_bytes_equal(old->packed_facts, fresh->packed_facts))
        compare(store, verifier, old, WHOLE, fresh, WHOLE);
    g_autoptr(GHashTable) old_cases = scopes_index_cases(old->scopes);
    bool is_comparable = old->scopes->len && holds(verifier, store, old->packed_facts);
    for (uint32_t i = 0; i < fresh->scopes->len && is_comparable; i++) {
        const Scope *scope = scope_at(fresh->scopes, i);
        uint32_t old_index = GPOINTER_TO_UINT(g_hash_table_lookup(old_cases, scope->name)) - 1;
        GBytes *old_facts =
            scope_is_case(scope) && old_index != WHOLE ? scope_at(old->scopes, old_index)->packed_facts : NULL;
        if (old_facts && !g_bytes_equal(old_facts, scope->packed_facts) && holds(verifier, store, old_facts))
            compare(store, verifier, old, old_index, fresh, i);
    }
}

void unstable_add_versions(Store *store, World *world, Run *run)
{
    EACH_POINTER (const Fact, fact, run->facts) {
        GHashTable *names =
            fact->kind == FACT_MODULE ? g_hash_table_lookup(store->unstable, fact->subject) : NULL;
        if (names)
            EACH_ENTRY (name, void, unused, names)
                g_ptr_array_add(run->facts,
                                (gpointer)facts_get(store->facts, FACT_UNSTABLE, fact->subject, name,
                                                    world_observe(world, FACT_UNSTABLE, fact->subject, name)));
    }
}
