#include "analyzer/caches.h"

#include "core/image/globals.h"

enum { BITS = 64 };

/* Globals share the bits if there are more, which only makes cases inherit more. */
typedef struct {
    Split *split;
    GHashTable *bits; /* a global to its bit, plus 1 */
    uint64_t *users;  /* by place: the bits of the globals whose users have entered it */
    uint64_t used;
    FoundScope *inputs[BITS];
    const char *names[BITS];
} Caches;

static uint64_t bits_of(Caches *caches, const FoundScope *scope, GHashTable *heap)
{
    uint64_t bits = 0;
    EACH_ENTRY (global, void, use, scope->uses) {
        if (!(GPOINTER_TO_UINT(use) & GLOBAL_READ) || !g_hash_table_contains(heap, global))
            continue;
        if (!g_hash_table_contains(caches->bits, global))
            g_hash_table_insert(caches->bits, (gpointer)global,
                                GUINT_TO_POINTER(g_hash_table_size(caches->bits) % BITS + 1));
        guint bit = GPOINTER_TO_UINT(g_hash_table_lookup(caches->bits, global)) - 1;
        caches->names[bit] = global;
        bits |= 1ULL << bit;
    }
    return bits;
}

/* The scope's own, and those that ran while it overlapped others. */
static void collect_entered(const FoundScope *scope, GArray *entered)
{
    g_array_append_vals(entered, scope->entered->data, scope->entered->len);
    EACH_POINTER (const FoundScope, parent, scope->parents)
        if (parent->kind == SCOPE_OVERLAP)
            g_array_append_vals(entered, parent->entered->data, parent->entered->len);
}

static void add_targets(Caches *caches, Place from, uint64_t bits)
{
    Walk *walk = caches->split->walk;
    EACH_REFERENCE (reference, walk_image(walk, from.module), walk_atom(walk, from)) {
        Place target = walk_target(walk, from, reference);
        if (target.atom != NO_ATOM &&
            (!walk_atom(walk, target)->probed || caches->users[walk_number(walk, target)] & bits))
            walk_add(walk, target);
    }
}

static void inherit_functions(Caches *caches, FoundScope *scope, const GArray *entered, uint64_t bits)
{
    Walk *walk = caches->split->walk;
    Place place;
    walk_restart(walk);
    EACH (const Place, own, entered)
        walk_add(walk, *own);
    while (walk_next(walk, &place))
        continue;
    EACH (const Place, own, entered)
        add_targets(caches, *own, bits);
    FoundScope *cache = NULL;
    while (walk_next(walk, &place)) {
        add_targets(caches, place, bits);
        if (!walk_atom(walk, place)->probed)
            continue;
        cache =
            cache ? cache : split_add_scope(caches->split, SCOPE_CACHE, caches->names[__builtin_ctzll(bits)]);
        g_array_append_val(cache->entered, place);
    }
    split_inherit(caches->split, scope, cache);
}

static void collect_inputs(const FoundScope *scope, GPtrArray *inputs)
{
    EACH_POINTER (const Fact, fact, scope->facts)
        if (fact_is_input(fact))
            g_ptr_array_add(inputs, (gpointer)fact);
}

static void hand_inputs_on(Caches *caches, FoundScope *scope, uint64_t bits)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    collect_inputs(scope, inputs);
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    EACH_POINTER (FoundScope, parent, scope->parents) {
        if (parent->kind == SCOPE_OVERLAP)
            collect_inputs(parent, inputs);
        if (parent->kind == SCOPE_CHILD)
            g_ptr_array_add(children, parent);
    }
    FoundScope *next = inputs->len || children->len
                           ? split_add_scope(caches->split, SCOPE_CACHE, caches->names[__builtin_ctzll(bits)])
                           : NULL;
    for (; bits; bits &= bits - 1) {
        FoundScope **last = &caches->inputs[__builtin_ctzll(bits)];
        split_inherit(caches->split, scope, *last);
        if (next) {
            split_inherit(caches->split, next, *last);
            *last = next;
        }
    }
    if (next) {
        g_ptr_array_extend(next->facts, inputs, NULL, NULL);
        g_ptr_array_extend(next->parents, children, NULL, NULL);
    }
}

void caches_inherit(Split *split, GHashTable *heap)
{
    g_autoptr(GHashTable) bits_by_name = g_hash_table_new(NULL, NULL);
    g_autofree uint64_t *users =
        g_new0(uint64_t, walk_number(split->walk, (Place){walk_module_count(split->walk), 0}) + 1);
    g_autoptr(GArray) entered = g_array_new(false, false, sizeof(Place));
    Caches caches = {split, bits_by_name, .users = users};
    for (guint i = 0, count = split->scopes->len; i < count; i++) {
        FoundScope *scope = split->scopes->pdata[i];
        uint64_t bits = scope->uses && scope->kind != SCOPE_OVERLAP ? bits_of(&caches, scope, heap) : 0;
        if (!bits)
            continue;
        entered->len = 0;
        collect_entered(scope, entered);
        if (bits & caches.used)
            inherit_functions(&caches, scope, entered, bits & caches.used);
        hand_inputs_on(&caches, scope, bits);
        EACH (const Place, place, entered)
            users[walk_number(split->walk, *place)] |= bits;
        caches.used |= bits;
    }
}
