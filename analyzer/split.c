#include "analyzer/split.h"

static FoundScope *scope_new(ScopeKind kind, const char *name, GPtrArray *facts)
{
    FoundScope *scope = g_new(FoundScope, 1);
    *scope = (FoundScope){kind, g_strdup(name), facts, g_ptr_array_new(),
                          .entered = g_array_new(false, false, sizeof(Place))};
    return scope;
}

static void scope_free(gpointer pointer)
{
    FoundScope *scope = pointer;
    g_ptr_array_unref(scope->facts);
    g_ptr_array_unref(scope->parents);
    g_array_unref(scope->entered);
    g_clear_pointer(&scope->uses, g_hash_table_unref);
    g_free(scope->name);
    g_free(scope);
}

FoundScope *split_add_scope(Split *split, ScopeKind kind, const char *name)
{
    FoundScope *scope = scope_new(kind, name, g_ptr_array_new());
    g_ptr_array_add(split->scopes, scope);
    return scope;
}

FoundScope *split_case(Split *split, const char *name)
{
    FoundScope *scope = g_hash_table_lookup(split->cases, name);
    if (!scope) {
        scope = split_add_scope(split, SCOPE_CASE, name);
        g_hash_table_insert(split->cases, scope->name, scope);
    }
    return scope;
}

void split_inherit(const Split *split, FoundScope *heir, FoundScope *parent)
{
    GPtrArray *parents = (heir == split->shared ? split->end : heir)->parents;
    if (parent && parent != heir && parent != split->shared &&
        !(parents->len && parents->pdata[parents->len - 1] == parent))
        g_ptr_array_add(parents, parent);
}

Segment *split_segment_at(const Split *split, uint64_t time)
{
    return &g_array_index(split->segments, Segment,
                          MIN(array_upper_bound(split->segments, time), split->segments->len - 1));
}

FoundScope *split_scope_at(const Split *split, const Process *process, uint64_t time)
{
    FoundScope *scope = process == split->process ? split_segment_at(split, time)->scope
                                                  : g_hash_table_lookup(split->by_process, process);
    return scope ? scope : split->shared;
}

const SplitModule *split_module(const Split *split, uint64_t counters_id)
{
    EACH (const SplitModule, module, split->modules)
        if (module->event->number == counters_id)
            return module;
    return NULL;
}

Place split_place_at(const Split *split, uint64_t address)
{
    EACH (const SplitModule, module, split->modules) {
        const Image *image = walk_image(split->walk, module->module);
        uint32_t code = image_code_at(image, address - module->event->address);
        uint32_t atom = code != NO_ATOM ? code : image_data_at(image, address - module->event->address);
        if (atom != NO_ATOM)
            return (Place){module->module, atom};
    }
    return (Place){0, NO_ATOM};
}

static void segment_clear(gpointer segment)
{
    g_ptr_array_unref(((Segment *)segment)->cases);
}

Split *split_new(Process *program, GPtrArray *shared_facts)
{
    Split *split = g_new(Split, 1);
    *split = (Split){NULL,
                     program,
                     g_array_new(false, false, sizeof(Segment)),
                     g_array_new(false, false, sizeof(SplitModule)),
                     NULL,
                     g_ptr_array_new_with_free_func(scope_free),
                     scope_new(SCOPE_END, "", g_ptr_array_ref(shared_facts)),
                     NULL,
                     .skipped = g_hash_table_new(g_str_hash, g_str_equal),
                     .cases = g_hash_table_new(g_str_hash, g_str_equal),
                     g_hash_table_new(NULL, NULL)};
    g_array_set_clear_func(split->segments, segment_clear);
    split->end = split_add_scope(split, SCOPE_END, "");
    return split;
}

void split_free(Split *split)
{
    g_clear_pointer(&split->walk, walk_free);
    g_array_unref(split->segments);
    g_array_unref(split->modules);
    g_hash_table_unref(split->cases);
    g_hash_table_unref(split->skipped);
    g_hash_table_unref(split->by_process);
    g_ptr_array_unref(split->scopes);
    scope_free(split->shared);
    g_free(split);
}
