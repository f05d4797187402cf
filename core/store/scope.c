#include "core/store/scope.h"

#include "core/image/demangle.h"

static void scope_clear(gpointer pointer)
{
    Scope *scope = pointer;
    g_free(scope->name);
    g_bytes_unref(scope->packed_facts);
    g_array_unref(scope->parents);
}

GArray *scopes_new(void)
{
    GArray *scopes = g_array_new(false, false, sizeof(Scope));
    g_array_set_clear_func(scopes, scope_clear);
    return scopes;
}

Scope scope_copy(const Scope *scope)
{
    Scope copy = *scope;
    copy.name = g_strdup(scope->name);
    copy.packed_facts = g_bytes_ref(scope->packed_facts);
    copy.parents = g_array_copy(scope->parents);
    return copy;
}

GHashTable *scopes_index_cases(const GArray *scopes)
{
    GHashTable *cases = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < scopes->len; i++)
        if (scope_is_case(scope_at(scopes, i)))
            g_hash_table_insert(cases, scope_at(scopes, i)->name, GUINT_TO_POINTER(i + 1));
    return cases;
}

void scopes_add_inherited(const GArray *scopes, GArray *indexes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    EACH (const uint32_t, index, indexes)
        g_hash_table_add(seen, GUINT_TO_POINTER(*index));
    for (guint i = 0; i < indexes->len; i++)
        EACH (const uint32_t, parent, scope_at(scopes, g_array_index(indexes, uint32_t, i))->parents)
            if (g_hash_table_add(seen, GUINT_TO_POINTER(*parent)))
                g_array_append_val(indexes, *parent);
}

GPtrArray *scopes_find_heirs(const GArray *scopes)
{
    GPtrArray *heirs = g_ptr_array_new_full(scopes->len, (GDestroyNotify)g_array_unref);
    for (uint32_t i = 0; i < scopes->len; i++)
        g_ptr_array_add(heirs, g_array_new(false, false, sizeof(uint32_t)));
    for (uint32_t i = 0; i < scopes->len; i++)
        EACH (const uint32_t, parent, scope_at(scopes, i)->parents)
            g_array_append_val(heirs->pdata[*parent], i);
    return heirs;
}

void scopes_mark_heirs(const GArray *scopes, bool *flags)
{
    g_autoptr(GPtrArray) heirs = scopes_find_heirs(scopes);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (uint32_t i = 0; i < scopes->len; i++)
        if (flags[i])
            g_ptr_array_add(pending, heirs->pdata[i]);
    EACH_POINTER (const GArray, list, pending) {
        EACH (const uint32_t, heir, list) {
            if (!flags[*heir])
                g_ptr_array_add(pending, heirs->pdata[*heir]);
            flags[*heir] = true;
        }
    }
}

char *scope_describe(const Scope *scope)
{
    static const char *const formats[] = {[SCOPE_CASE] = "case %s",
                                          [SCOPE_UNTRACED_CASE] = "case %s",
                                          [SCOPE_SUITE] = "the set-up and tear-down of suite %s",
                                          [SCOPE_ONCE] = "the one-time initializer of %s",
                                          [SCOPE_LEFT] = "what was left in %s",
                                          [SCOPE_CACHE] = "what may be cached behind %s",
                                          [SCOPE_THREAD] = "a %s that outlived its case",
                                          [SCOPE_CHILD] = "the child process %s",
                                          [SCOPE_OVERLAP] = "a time in which it overlapped other cases%s",
                                          [SCOPE_END] = "the code between and after the cases%s",
                                          [SCOPE_PAST] = "an earlier run of case %s"};
    g_autofree char *name = demangle_name(scope->name);
    return g_strdup_printf(formats[scope->kind], name);
}
