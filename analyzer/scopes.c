#include "analyzer/scopes.h"

#include "core/store/carry.h"
#include "core/store/fact_list.h"

static int compare_indexes(gconstpointer left, gconstpointer right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void sort_indexes(GArray *indexes)
{
    g_array_sort(indexes, compare_indexes);
    uint32_t *values = (uint32_t *)(void *)indexes->data;
    guint count = 0;
    for (guint i = 0; i < indexes->len; i++)
        if (!count || values[i] != values[count - 1])
            values[count++] = values[i];
    indexes->len = count;
}

/* The scope's index among those that are kept; it is added if it is new. */
static uint32_t keep(GPtrArray *kept, GHashTable *indexes, gpointer scope)
{
    if (!g_hash_table_contains(indexes, scope)) {
        g_hash_table_insert(indexes, scope, GUINT_TO_POINTER(kept->len));
        g_ptr_array_add(kept, scope);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(indexes, scope));
}

static bool is_empty(const FoundScope *scope)
{
    return scope->kind != SCOPE_CASE && !scope->facts->len && !scope->parents->len;
}

GArray *scopes_pack(const FoundTest *test, uint64_t time)
{
    GArray *scopes = scopes_new();
    if (!test->split)
        return scopes;
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    EACH_POINTER (FoundScope, found, test->split->scopes)
        if (found->kind == SCOPE_CASE || (found->kind == SCOPE_END && !is_empty(found)))
            keep(kept, indexes, found);
    EACH_POINTER (FoundScope, found, kept) {
        facts_sort(found->facts);
        Scope scope = {found->kind,
                       g_strdup(found->name),
                       fact_list_pack(found->facts),
                       g_array_new(false, false, sizeof(uint32_t)),
                       time,
                       (double)found->nanoseconds / 1e9,
                       found->result};
        EACH_POINTER (FoundScope, parent, found->parents)
            if (!is_empty(parent))
                g_array_append_val(scope.parents, (uint32_t){keep(kept, indexes, parent)});
        sort_indexes(scope.parents);
        g_array_append_val(scopes, scope);
    }
    return scopes;
}

static void add_old_facts(const Store *store, const Trace *old, GPtrArray *facts)
{
    g_autoptr(GHashTable) modules = g_hash_table_new(NULL, NULL);
    EACH_POINTER (const Fact, fact, facts)
        if (fact->kind == FACT_MODULE)
            g_hash_table_add(modules, (gpointer)fact->subject);
    g_autoptr(GPtrArray) old_facts = trace_facts(store, old);
    EACH_POINTER (const Fact, fact, old_facts) {
        bool is_replaced = fact->kind == FACT_MODULE || fact->kind == FACT_CASE_LIST
                               ? g_hash_table_contains(modules, fact->subject)
                               : fact->kind >= FACT_CASE_PROGRAM || fact->kind == FACT_LISTED;
        if (!is_replaced)
            g_ptr_array_add(facts, (gpointer)fact);
    }
    facts_sort(facts);
}

void scopes_add_skipped(const Store *store, const FoundTest *test, uint64_t time, GArray *scopes)
{
    const Skip *skip = test->skip;
    if (skip->proven->len) {
        carry_cases(store, test->skipped_by, skip->proven, test->skipped_by, scopes);
        add_old_facts(store, test->skipped_by, test->facts);
    }
    g_autoptr(GHashTable) cases = scopes_index_cases(scopes);
    EACH (const Scope, scope, skip->stand_ins) {
        if (g_hash_table_contains(cases, scope->name))
            continue;
        Scope copy = scope_copy(scope);
        copy.time = time;
        g_array_append_val(scopes, copy);
    }
}
