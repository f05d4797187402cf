/* What links one case to a later one: globals, the heap behind them, variables, the directory and threads. */
#include "analyzer/analysis.h"
#include "analyzer/caches.h"
#include "analyzer/notes.h"
#include "core/image/globals.h"
#include "core/image/registrars.h"

#include <string.h>

enum { SCALAR_SIZE = 8, CHILDREN = 1 /* stands for them among the threads' ids */ };

typedef struct {
    Analysis *analysis;
    Split *split;
    GArray **uses;                   /* by place: a function's GlobalUses, once asked for */
    GHashTable *left;                /* the name of a global to the scope that stands for its present content */
    GHashTable *escaped;             /* the set of globals whose address shared code has taken */
    GHashTable *heap;                /* the set of globals that have pointed to the heap */
    GHashTable *variables, *threads; /* like `left`, by variable_key() and by id */
    GHashTable *case_threads;        /* the set of those that the framework runs cases in */
    FoundScope *unplaced;            /* for changes that any later case may depend on */
    FoundScope *starter;             /* of the latest thread */
} Links;

/* With those of the data that it refers to, and of the code that it may run without a probe noticing. */
static const GArray *uses_of(Links *links, Place function)
{
    Walk *walk = links->split->walk;
    GArray **uses = &links->uses[walk_number(walk, function)];
    if (*uses)
        return *uses;
    *uses = g_array_new(false, false, sizeof(GlobalUse));
    walk_restart(walk);
    walk_add(walk, function);
    for (Place place; walk_next(walk, &place);) {
        walk_find_uses(walk, place, *uses);
        EACH_REFERENCE (reference, walk_image(walk, place.module), walk_atom(walk, place)) {
            Place target = walk_target(walk, place, reference);
            if (target.atom != NO_ATOM && !walk_atom(walk, target)->probed)
                walk_add(walk, target);
        }
    }
    return *uses;
}

static unsigned use_by(const FoundScope *scope, const char *global)
{
    return scope->uses ? GPOINTER_TO_UINT(g_hash_table_lookup(scope->uses, global)) : 0;
}

static void add_use(FoundScope *scope, const GlobalUse *use)
{
    scope->uses = scope->uses ? scope->uses : g_hash_table_new(NULL, NULL);
    g_hash_table_insert(scope->uses, (gpointer)use->name,
                        GUINT_TO_POINTER(use_by(scope, use->name) | use->use));
}

static void note_function(Links *links, const Segment *segment, Place place, bool is_start_up)
{
    Split *split = links->split;
    const Atom *function = walk_atom(split->walk, place);
    if (function->only_registers || function->only_instruments)
        return;
    EACH (const GlobalUse, use, uses_of(links, place)) {
        if (use->is_like_heap)
            g_hash_table_add(links->heap, (gpointer)use->name);
        if (segment->scope == split->shared && use->use & GLOBAL_ADDRESSED &&
            !registrars_is_initializer(function))
            g_hash_table_add(links->escaped, (gpointer)use->name);
        if (!is_start_up || !g_strcmp0(function->symbol, "main"))
            add_use(segment->scope, use);
        EACH_POINTER (FoundScope, open, segment->cases)
            add_use(open, use);
    }
}

static void note_functions(Links *links, const Segment *segment)
{
    Split *split = links->split;
    bool is_start_up = segment == &g_array_index(split->segments, Segment, 0);
    EACH_NOTE (note, segment->cut, DUMP__NOTE__ENTERED)
        note_function(links, segment, (Place){split_module(split, note.counters_id)->module, note.value},
                      is_start_up);
    EACH (const SplitModule, module, split->modules) {
        const GArray *hits = g_hash_table_lookup(split->process->hits, GSIZE_TO_POINTER(module->event->number));
        for (guint i = 0; !segment->cut && i < hits->len; i++)
            note_function(links, segment, (Place){module->module, g_array_index(hits, uint32_t, i)},
                          is_start_up);
    }
}

static void inherit_globals(Links *links, FoundScope *scope)
{
    if (scope != links->split->shared)
        split_inherit(links->split, scope, links->unplaced);
    if (!scope->uses)
        return;
    EACH_ENTRY (global, void, use, scope->uses)
        if (GPOINTER_TO_UINT(use) & GLOBAL_READ)
            split_inherit(links->split, scope, g_hash_table_lookup(links->left, global));
}

static void inherit_segment(Links *links, FoundScope *heir, const Segment *segment)
{
    split_inherit(links->split, heir, segment->scope);
    EACH_POINTER (FoundScope, open, segment->cases)
        split_inherit(links->split, heir, open);
}

/* A scope for something that the segment has changed, on top of what was `before`. */
static FoundScope *leave(Links *links, const Segment *segment, const char *name, FoundScope *before)
{
    if (segment->scope == links->split->shared)
        return before;
    FoundScope *left = split_add_scope(links->split, SCOPE_LEFT, name);
    split_inherit(links->split, left, before);
    if (segment->scope->kind == SCOPE_ONCE)
        split_inherit(links->split, left, segment->scope);
    else
        inherit_segment(links, left, segment);
    return left;
}

static void add_note_to(Links *links, FoundScope *scope, FactKind kind, const char *global)
{
    g_ptr_array_add(scope->facts,
                    (gpointer)facts_get(links->analysis->facts, kind, "", global, DIGEST_UNKNOWN));
}

static void change_global(Links *links, const Segment *segment, Place place)
{
    const char *global = walk_global(links->split->walk, place);
    const Atom *atom = walk_atom(links->split->walk, place);
    /* A guard is set just after its initializer, and says no more than that its variable has been. */
    if (!global || (atom->symbol && g_str_has_prefix(atom->symbol, "_ZGV")))
        return;
    bool is_shared = segment->scope == links->split->shared;
    unsigned use = is_shared ? GLOBAL_WRITTEN : use_by(segment->scope, global);
    EACH_POINTER (FoundScope, open, segment->cases) {
        use |= use_by(open, global);
        if (segment->scope->kind != SCOPE_ONCE)
            add_note_to(links, open, FACT_LEAVES, global);
    }
    bool is_overwritten = use == GLOBAL_WRITTEN && atom->size <= SCALAR_SIZE;
    g_hash_table_insert(
        links->left, (gpointer)global,
        leave(links, segment, global, is_overwritten ? NULL : g_hash_table_lookup(links->left, global)));
    /* A later case can get at it through a pointer, with no reference that would show. */
    if (!use || g_hash_table_contains(links->escaped, global))
        links->unplaced = leave(links, segment, global, links->unplaced);
}

static void change_globals(Links *links, const Segment *segment)
{
    Split *split = links->split;
    Place last = {0, NO_ATOM};
    uint32_t start = 0;
    EACH_NOTE (note, segment->cut, DUMP__NOTE__CHANGED) {
        const SplitModule *module = split_module(split, note.counters_id);
        Segment loading = {.scope = module ? module->loading : NULL, .cases = segment->cases};
        for (uint64_t at = start; module && note.value % 2 && at <= note.value / 2;) {
            Place place = {module->module, image_data_at(walk_image(split->walk, module->module), at)};
            if (place.atom == NO_ATOM)
                break;
            if (memcmp(&place, &last, sizeof place) != 0)
                change_global(links, module->loading && module->loaded_in == segment ? &loading : segment,
                              place);
            last = place;
            at = walk_atom(split->walk, place)->start + walk_atom(split->walk, place)->size;
        }
        start = note.value / 2;
    }
    EACH_NOTE (note, segment->cut, DUMP__NOTE__POINTS_TO_HEAP) {
        const SplitModule *module = split_module(split, note.counters_id);
        const char *global =
            module ? walk_global(split->walk, split_place_at(split, module->event->address + note.value))
                   : NULL;
        if (global)
            g_hash_table_add(links->heap, (gpointer)global);
    }
}

static void leave_in_process(Links *links, const Segment *segment, const char *name, FoundScope **left)
{
    *left = leave(links, segment, name, *left);
    EACH_POINTER (FoundScope, open, segment->cases)
        add_note_to(links, open, FACT_LEAVES, name);
}

static void change_process(Links *links, const Segment *segment)
{
    bool has_set_variables = false;
    EACH_NOTE (note, segment->cut, DUMP__NOTE__SET_VARIABLES) {
        g_hash_table_insert(links->variables, GUINT_TO_POINTER(note.value),
                            leave(links, segment, "a variable", NULL));
        has_set_variables = true;
    }
    if (has_set_variables)
        leave_in_process(links, segment, LEAVES_VARIABLES, &links->split->environment);
    if (segment->cut && segment->cut->detail & DUMP__SIGN__CHANGED_DIRECTORY)
        leave_in_process(links, segment, LEAVES_DIRECTORY, &links->unplaced);
}

/* Probes cannot tell threads apart, so a thread is taken to have done all that happened while it ran. */
static void keep_thread(Links *links, const Segment *segment, uint32_t id, bool has_run, GHashTable *alive)
{
    FoundScope *before = g_hash_table_lookup(links->threads, GUINT_TO_POINTER(id));
    FoundScope *now = before;
    if (!before || (has_run && segment->scope != links->split->shared)) {
        now = split_add_scope(links->split, SCOPE_THREAD, id == CHILDREN ? "child" : "thread");
        split_inherit(links->split, now, before || id == CHILDREN ? before : links->starter);
        inherit_segment(links, now, segment);
    }
    g_hash_table_insert(alive, GUINT_TO_POINTER(id), now);
}

static void follow_threads(Links *links, const Segment *segment)
{
    const Event *cut = segment->cut;
    if (segment->scope != links->split->shared)
        EACH_ENTRY (id, FoundScope, thread, links->threads)
            split_inherit(links->split, segment->scope, thread);
    if (!cut || !(g_hash_table_size(links->threads) || links->starter ||
                  cut->detail & (DUMP__SIGN__STARTED_THREAD | DUMP__SIGN__HAS_CHILDREN)))
        return;
    links->starter = cut->detail & DUMP__SIGN__STARTED_THREAD ? segment->scope : links->starter;
    GHashTable *alive = g_hash_table_new(NULL, NULL);
    EACH_NOTE (note, cut, DUMP__NOTE__THREADS)
        if (!g_hash_table_contains(links->case_threads, GUINT_TO_POINTER(note.value / 2)))
            keep_thread(links, segment, note.value / 2, note.value % 2, alive);
    if (cut->detail & DUMP__SIGN__HAS_CHILDREN)
        keep_thread(links, segment, CHILDREN, true, alive);
    /* A thread that makes a cut is not in its list. */
    if (g_hash_table_contains(links->threads, GUINT_TO_POINTER(cut->thread)))
        keep_thread(links, segment, cut->thread, true, alive);
    g_hash_table_unref(links->threads);
    links->threads = alive;
}

/* Follows the events up to the segment's end, from the one at `next`. Returns where to go on. */
static guint inherit_variables(Links *links, const Segment *segment, guint next)
{
    const GPtrArray *events = links->split->process->events;
    for (; next < events->len && ((const Event *)events->pdata[next])->time < segment->end; next++) {
        const Event *event = events->pdata[next];
        if (event->kind == DUMP__KIND__EXEC)
            split_inherit(links->split, segment->scope, links->split->environment);
        if (event->kind == DUMP__KIND__VARIABLE)
            split_inherit(links->split, segment->scope,
                          g_hash_table_lookup(links->variables, GUINT_TO_POINTER(variable_key(
                                                                    event->name, strlen(event->name)))));
    }
    EACH_POINTER (const Fact, fact, segment->scope->facts)
        if (fact->kind == FACT_ENVIRONMENT && segment->scope != links->split->shared)
            split_inherit(links->split, segment->scope, links->split->environment);
    return next;
}

static void add_notes(Links *links, FoundScope *scope)
{
    if (scope->leaves_files)
        add_note_to(links, scope, FACT_LEAVES, LEAVES_FILES);
    if (!scope->uses)
        return;
    EACH_ENTRY (global, void, use, scope->uses)
        if (GPOINTER_TO_UINT(use) & GLOBAL_READ)
            add_note_to(links, scope, g_hash_table_contains(links->heap, global) ? FACT_READS_HEAP : FACT_READS,
                        global);
}

static void follow_segments(Links *links)
{
    Split *split = links->split;
    EACH (const Segment, segment, split->segments)
        if (segment->cut && segment->cut->number == DUMP__BOUNDARY__CASE_BEGINS)
            g_hash_table_add(links->case_threads, GUINT_TO_POINTER(segment->cut->thread));
    guint next_event = 0;
    EACH (const Segment, segment, split->segments) {
        note_functions(links, segment);
        inherit_globals(links, segment->scope);
        EACH_POINTER (FoundScope, open, segment->cases)
            if (open != segment->scope)
                inherit_globals(links, open);
        next_event = inherit_variables(links, segment, next_event);
        follow_threads(links, segment);
        change_globals(links, segment);
        change_process(links, segment);
    }
}

void links_find(Analysis *analysis, FoundTest *test)
{
    Split *split = test->split;
    size_t place_count = walk_number(split->walk, (Place){walk_module_count(split->walk), 0});
    Links links = {analysis, split, .uses = g_new0(GArray *, place_count)};
    GHashTable **const tables[] = {&links.left,      &links.escaped, &links.heap,
                                   &links.variables, &links.threads, &links.case_threads};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *tables[i] = g_hash_table_new(NULL, NULL);
    follow_segments(&links);
    caches_inherit(split, links.heap);
    EACH_POINTER (FoundScope, scope, split->scopes)
        add_notes(&links, scope);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(*tables[i]);
    for (size_t i = 0; i < place_count; i++)
        g_clear_pointer(&links.uses[i], g_array_unref);
    g_free(links.uses);
}
