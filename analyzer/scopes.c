#include "analyzer/scopes.h"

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

static bool has_read(const Store *store, const Trace *old, GHashTable *old_cases, const char *name,
                     const char *global)
{
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(old_cases, name)) - 1;
    g_autoptr(GPtrArray) facts =
        index == UINT32_MAX ? g_ptr_array_new()
                            : fact_list_unpack(store->facts, scope_at(old->scopes, index)->packed_facts);
    EACH_POINTER (const Fact, fact, facts)
        if (fact_is_read_of_global(fact) && g_str_equal(fact->name, global))
            return true;
    return false;
}

/* A case that has begun to read what a skipped one changes has passed without what a full run would give it. */
static void distrust_readers(const Store *store, const Trace *old, GHashTable *old_cases, GArray *scopes,
                             guint fresh_count)
{
    g_autoptr(GHashTable) writers = lists_new();
    for (guint i = scopes->len; i--;) {
        Scope *scope = scope_at(scopes, i);
        bool is_needed = scope_is_case(scope) && (i >= fresh_count || g_hash_table_size(writers));
        g_autoptr(GPtrArray) facts =
            is_needed ? fact_list_unpack(store->facts, scope->packed_facts) : g_ptr_array_new();
        EACH_POINTER (const Fact, fact, facts) {
            if (i >= fresh_count && fact->kind == FACT_LEAVES)
                g_ptr_array_add(lists_at(writers, fact->name), scope);
            const GPtrArray *found = i < fresh_count && fact_is_read_of_global(fact)
                                         ? g_hash_table_lookup(writers, fact->name)
                                         : NULL;
            if (!found || has_read(store, old, old_cases, scope->name, fact->name))
                continue;
            scope->kind = SCOPE_UNTRACED_CASE;
            EACH_POINTER (const Scope, writer, found)
                g_array_append_val(scope->parents, (uint32_t){(uint32_t)(writer - scope_at(scopes, 0))});
        }
    }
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
                               : fact->kind >= FACT_CASE_PROGRAM;
        if (!is_replaced)
            g_ptr_array_add(facts, (gpointer)fact);
    }
    facts_sort(facts);
}

void scopes_carry_over(const Store *store, const Trace *old, const GPtrArray *skipped, GArray *scopes,
                       GPtrArray *facts)
{
    g_autoptr(GHashTable) old_cases = scopes_index_cases(old->scopes);
    g_autoptr(GHashTable) fresh_cases = scopes_index_cases(scopes);
    g_autoptr(GArray) carried = g_array_new(false, false, sizeof(uint32_t));
    EACH_POINTER (const char, name, skipped) {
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
        Scope copy = *scope_at(old->scopes, g_array_index(carried, uint32_t, i));
        copy.name = g_strdup(copy.name);
        copy.packed_facts = g_bytes_ref(copy.packed_facts);
        copy.parents = g_array_copy(copy.parents);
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
    distrust_readers(store, old, old_cases, scopes, fresh_count);
    add_old_facts(store, old, facts);
}
