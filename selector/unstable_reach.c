#include "selector/unstable_reach.h"

#include "core/verify/walk.h"

typedef struct {
    Place from;
    size_t next; /* an index among the edges, plus 1; or 0 */
} Edge;

static void table_free(gpointer table)
{
    if (table)
        g_hash_table_unref(table);
}

UnstableReach unstable_reach_new(World *world, const Store *store, Verifier *verifier)
{
    return (UnstableReach){world, store, verifier, table_new(table_free)};
}

/* Returns the index of each place's first edge, plus 1. The edges point backwards. */
static size_t *reverse_graph(Walk *walk, GArray *edges)
{
    size_t *first = g_new0(size_t, walk_number(walk, (Place){walk_module_count(walk), 0}) + 1);
    for (Place from = {0, 0}; from.module < walk_module_count(walk); from.module++) {
        const Image *image = walk_image(walk, from.module);
        for (from.atom = 0; from.atom < image->atoms->len; from.atom++) {
            EACH_REFERENCE (reference, image, image_atom(image, from.atom)) {
                Place target = walk_target(walk, from, reference);
                if (target.atom == NO_ATOM)
                    continue;
                Edge edge = {from, first[walk_number(walk, target)]};
                g_array_append_val(edges, edge);
                first[walk_number(walk, target)] = edges->len;
            }
        }
    }
    return first;
}

/* A run that is older than the finding has no version of the function, which then counts as changed. */
static GPtrArray *find_changed(const UnstableReach *reach, const Trace *trace, const GPtrArray *shared)
{
    g_autoptr(GHashTable) unchanged = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *changed = g_ptr_array_new_with_free_func(g_free);
    EACH_POINTER (const Fact, module, shared) {
        GHashTable *names =
            module->kind == FACT_MODULE ? g_hash_table_lookup(reach->store->unstable, module->subject) : NULL;
        if (!names || verifier_holds(reach->verifier, module))
            continue;
        g_hash_table_remove_all(unchanged);
        EACH_POINTER (const Fact, fact, trace->run->facts)
            if (fact->kind == FACT_UNSTABLE && fact->subject == module->subject &&
                verifier_holds(reach->verifier, fact))
                g_hash_table_add(unchanged, (gpointer)fact->name);
        EACH_ENTRY (name, void, unused, names)
            if (!g_hash_table_contains(unchanged, name))
                g_ptr_array_add(changed,
                                g_memdup2(&(Fact){.subject = module->subject, .name = name}, sizeof(Fact)));
    }
    return changed;
}

/* From the name of each function that leads to a changed one, to that one's; NULL if none has changed. */
static GHashTable *find_callers(const UnstableReach *reach, const Trace *trace, const GPtrArray *shared)
{
    g_autoptr(GPtrArray) changed = find_changed(reach, trace, shared);
    if (!changed->len)
        return NULL;
    GHashTable *callers = table_new(NULL);
    g_autoptr(Walk) walk = walk_of_trace(reach->world, shared);
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(Edge));
    g_autofree size_t *first = reverse_graph(walk, edges);
    EACH_POINTER (const Fact, function, changed) {
        walk_add(walk, walk_find(walk, function));
        for (Place place; walk_next(walk, &place);) {
            if (walk_atom(walk, place)->kind == ATOM_FUNCTION)
                g_hash_table_insert(callers, g_strdup(walk_atom(walk, place)->name), (gpointer)function->name);
            for (size_t i = first[walk_number(walk, place)]; i; i = g_array_index(edges, Edge, i - 1).next)
                walk_add(walk, g_array_index(edges, Edge, i - 1).from);
        }
    }
    return callers;
}

const char *unstable_reach_find(const UnstableReach *reach, const Trace *trace, const GPtrArray *shared,
                                const GPtrArray *facts)
{
    if (!g_hash_table_size(reach->store->unstable))
        return NULL;
    g_autoptr(GString) key = g_string_new(NULL);
    g_string_append_printf(key, "%ld", trace->run->id);
    EACH_POINTER (const Fact, fact, verifier_modules_of(reach->verifier, shared))
        g_string_append_printf(key, " %u", fact->id);
    gpointer callers = NULL;
    if (!g_hash_table_lookup_extended(reach->callers, key->str, NULL, &callers)) {
        callers = find_callers(reach, trace, shared);
        g_hash_table_insert(reach->callers, g_strdup(key->str), callers);
    }
    for (guint i = 0; callers && i < facts->len; i++) {
        const Fact *fact = facts->pdata[i];
        const char *changed = fact_is_of_function(fact) ? g_hash_table_lookup(callers, fact->name) : NULL;
        if (changed)
            return changed;
    }
    return NULL;
}
