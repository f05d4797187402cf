#include "core/store/carry.h"

#include "core/store/fact_list.h"

typedef struct {
    const Store *store;
    GHashTable *known; /* the set of uses in the reference, as use_key() gives them */
    GArray *scopes;
} Carry;

static gpointer use_key(const Scope *scope, const Fact *fact)
{
    return GSIZE_TO_POINTER(
        digest_mix_text(digest_mix_number(digest_text(scope->name), fact->kind == FACT_LEAVES), fact->name)
            .low);
}

static GPtrArray *facts_of_case(const Store *store, const Scope *scope)
{
    return scope_is_case(scope) ? fact_list_unpack(store->facts, scope->packed_facts) : g_ptr_array_new();
}

static GHashTable *find_uses(const Store *store, const Trace *trace)
{
    GHashTable *uses = g_hash_table_new(NULL, NULL);
    for (guint i = 0; trace && i < trace->scopes->len; i++) {
        g_autoptr(GPtrArray) facts = facts_of_case(store, scope_at(trace->scopes, i));
        EACH_POINTER (const Fact, fact, facts)
            if (fact->kind == FACT_LEAVES || fact_is_read_of_global(fact))
                g_hash_table_add(uses, use_key(scope_at(trace->scopes, i), fact));
    }
    return uses;
}

/* A case that reads what a case of the other run changes has passed without what a full run would give it. */
static void distrust_readers(const Carry *carry, const guint writers[2], const guint readers[2])
{
    g_autoptr(GHashTable) all = lists_new();
    g_autoptr(GHashTable) fresh = lists_new();
    for (guint i = writers[0]; i < writers[1]; i++) {
        Scope *scope = scope_at(carry->scopes, i);
        g_autoptr(GPtrArray) facts = facts_of_case(carry->store, scope);
        EACH_POINTER (const Fact, fact, facts) {
            if (fact->kind == FACT_LEAVES)
                g_ptr_array_add(lists_at(all, fact->name), scope);
            if (fact->kind == FACT_LEAVES && !g_hash_table_contains(carry->known, use_key(scope, fact)))
                g_ptr_array_add(lists_at(fresh, fact->name), scope);
        }
    }
    for (guint i = readers[0]; g_hash_table_size(all) && i < readers[1]; i++) {
        Scope *scope = scope_at(carry->scopes, i);
        g_autoptr(GPtrArray) facts = facts_of_case(carry->store, scope);
        EACH_POINTER (const Fact, fact, facts) {
            const GPtrArray *found =
                fact_is_read_of_global(fact)
                    ? g_hash_table_lookup(
                          g_hash_table_contains(carry->known, use_key(scope, fact)) ? fresh : all, fact->name)
                    : NULL;
            if (!found)
                continue;
            scope->kind = SCOPE_UNTRACED_CASE;
            EACH_POINTER (const Scope, writer, found)
                g_array_append_val(scope->parents, (uint32_t){(uint32_t)(writer - scope_at(carry->scopes, 0))});
        }
    }
}

void carry_cases(const Store *store, const Trace *old, const GPtrArray *names, const Trace *reference,
                 GArray *scopes)
{
    g_autoptr(GHashTable) old_cases = scopes_index_cases(old->scopes);
    g_autoptr(GHashTable) fresh_cases = scopes_index_cases(scopes);
    g_autoptr(GArray) carried = g_array_new(false, false, sizeof(uint32_t));
    EACH_POINTER (const char, name, names) {
        uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(old_cases, name)) - 1;
        if (index != UINT32_MAX && !g_hash_table_contains(fresh_cases, name))
            g_array_append_val(carried, index);
    }
    guint case_count = carried->len;
    guint fresh_count = scopes->len;
    scopes_add_inherited(old->scopes, carried);
    g_autofree uint32_t *new_index = g_new(uint32_t, old->scopes->len + 1);
    for (guint i = 0; i < carried->len; i++)
        new_index[g_array_index(carried, uint32_t, i)] = fresh_count + i;
    for (guint i = 0; i < carried->len; i++) {
        Scope copy = scope_copy(scope_at(old->scopes, g_array_index(carried, uint32_t, i)));
        EACH (uint32_t, parent, copy.parents)
            *parent = new_index[*parent];
        uint32_t fresh = GPOINTER_TO_UINT(g_hash_table_lookup(fresh_cases, copy.name)) - 1;
        if (i >= case_count && scope_is_case(&copy)) {
            copy.kind = SCOPE_PAST;
            if (fresh != UINT32_MAX)
                g_array_append_val(copy.parents, fresh);
        }
        g_array_append_val(scopes, copy);
    }
    g_autoptr(GHashTable) known = find_uses(store, reference);
    Carry carry = {store, known, scopes};
    const guint own[] = {0, fresh_count};
    const guint others[] = {fresh_count, scopes->len};
    distrust_readers(&carry, others, own);
    distrust_readers(&carry, own, others);
}

static bool has_stand_ins(const Trace *trace)
{
    EACH (const Scope, scope, trace->scopes)
        if (scope_is_stand_in(scope))
            return true;
    return false;
}

/* Two checkouts may build different bytes. With both versions of a module in it, a trace goes by its functions.
 */
static void take_cases(const Store *store, Trace *trace, const Trace *sibling, const Trace *reference)
{
    g_autoptr(GPtrArray) facts = trace_facts(store, trace);
    g_autoptr(GPtrArray) others = trace_facts(store, sibling);
    g_autoptr(GHashTable) things = facts_index_things(facts);
    if (facts_contradict(things, others))
        return;
    g_autoptr(GHashTable) cases = scopes_index_cases(sibling->scopes);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH (Scope, scope, trace->scopes) {
        guint index = scope_is_stand_in(scope) ? GPOINTER_TO_UINT(g_hash_table_lookup(cases, scope->name)) : 0;
        if (index && !scope_is_stand_in(scope_at(sibling->scopes, index - 1))) {
            scope->kind = SCOPE_PAST;
            g_ptr_array_add(names, scope->name);
        }
    }
    if (!names->len)
        return;
    carry_cases(store, sibling, names, reference, trace->scopes);
    g_ptr_array_extend(facts, others, NULL, NULL);
    facts_sort(facts);
    g_bytes_unref(trace->packed_facts);
    trace->packed_facts = fact_list_pack(facts);
}

void carry_between_lanes(const Store *store, const GPtrArray *traces)
{
    Trace *newest = traces->len ? traces->pdata[0] : NULL;
    const Trace *reference = NULL;
    if (!newest || !has_stand_ins(newest))
        return;
    EACH_POINTER (const Trace, trace, traces)
        reference = reference || has_stand_ins(trace) ? reference : trace;
    EACH_POINTER (const Trace, trace, traces)
        if (trace != newest && has_stand_ins(trace) && digest_same(trace->launch, newest->launch))
            take_cases(store, newest, trace, reference);
}
