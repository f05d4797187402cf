/* Follows a program's cuts, and gives each segment between two of them to a scope. */
#include "analyzer/split.h"
#include "core/image/registrars.h"

#include <string.h>

/* A case, suite or one-time initializer that has begun. */
typedef struct {
    const Event *cut;
    FoundScope *scope; /* NULL if it is only a part of the one that it is in */
    GPtrArray *twins;  /* other cases with the very same function; or NULL */
} Open;

typedef struct {
    Split *split;
    GArray *cases, *suites, *initializers; /* Open */
    GHashTable *finished_guards;
    GHashTable *suites_by_path;
} Timeline;

static Open *last_of(GArray *opens)
{
    return opens->len ? &g_array_index(opens, Open, opens->len - 1) : NULL;
}

static Open *last_of_thread(GArray *opens, uint32_t thread)
{
    for (guint i = opens->len; i--;)
        if (g_array_index(opens, Open, i).cut->thread == thread)
            return &g_array_index(opens, Open, i);
    return NULL;
}

static void open_clear(gpointer open)
{
    g_clear_pointer(&((Open *)open)->twins, g_ptr_array_unref);
}

static void close_one(GArray *opens, const Open *open)
{
    g_array_remove_index(opens, (guint)(open - (Open *)(void *)opens->data));
}

/* The names of the open suites, less the first `skipped`, and then `name`. */
static char *path_of(const Timeline *timeline, guint skipped, char separator, const char *name)
{
    GString *path = g_string_new(NULL);
    for (guint i = skipped; i < timeline->suites->len; i++) {
        const char *suite = g_array_index(timeline->suites, Open, i).cut->name;
        g_string_append_c(g_string_append(path, suite ? suite : ""), separator);
    }
    return g_string_free(g_string_append(path, name ? name : ""), false);
}

static void find_names(const Timeline *timeline, const Event *cut, GPtrArray *names)
{
    const Split *split = timeline->split;
    char separator = split->framework->separator;
    if (!split->framework->is_named_by_table) {
        g_ptr_array_add(names, separator ? path_of(timeline, 1, separator, cut->name) : g_strdup(cut->name));
        return;
    }
    enum { THREAD_NAME_LENGTH = 15 };
    Place function = split_place_at(split, cut->address);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    if (function.atom != NO_ATOM)
        registrars_find_texts_beside(walk_image(split->walk, function.module), function.atom, texts);
    EACH_POINTER (const char, text, texts)
        if (!strncmp(text, cut->name, THREAD_NAME_LENGTH))
            g_ptr_array_add(names, g_strdup(text));
}

static bool begin_case(Timeline *timeline, const Event *cut)
{
    Split *split = timeline->split;
    Open open = {.cut = cut};
    if (!last_of_thread(timeline->cases, cut->thread)) {
        const Framework *framework = framework_at(cut->framework);
        if (!cut->name || strchr(cut->name, '\n') || !framework ||
            (split->framework && split->framework != framework))
            return false;
        split->framework = framework;
        g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
        find_names(timeline, cut, names);
        if (!names->len)
            return false;
        open.twins = g_ptr_array_new();
        EACH_POINTER (const char, name, names)
            g_ptr_array_add(open.twins,
                            cut->detail & DUMP__SIGN__SKIPPED && g_hash_table_contains(split->skipped, name)
                                ? split_add_scope(split, SCOPE_PAST, name)
                                : split_case(split, name));
        open.scope = open.twins->pdata[0];
        EACH_POINTER (FoundScope, scope, open.twins)
            split_inherit(split, scope, last_of(timeline->suites) ? last_of(timeline->suites)->scope : NULL);
    }
    g_array_append_val(timeline->cases, open);
    return true;
}

static void end_case(Timeline *timeline, const Event *cut)
{
    const Open *open = last_of_thread(timeline->cases, cut->thread);
    if (!open)
        return;
    if (open->scope) {
        /* Of a function that returns nothing this is any number, and does no harm. */
        int32_t result = (int32_t)cut->address;
        open->scope->result = result == (int16_t)result ? result : (uint8_t)result;
        open->scope->nanoseconds += cut->time - open->cut->time;
        for (const Open *left = NULL; (left = last_of_thread(timeline->initializers, cut->thread));)
            close_one(timeline->initializers, left); /* by an exception */
    }
    close_one(timeline->cases, open);
}

static void begin_suite(Timeline *timeline, const Event *cut)
{
    const Open *outer = last_of(timeline->suites);
    Open open = {cut, outer ? outer->scope : NULL, NULL};
    if (!timeline->cases->len) {
        g_autofree char *path = path_of(timeline, 0, '/', cut->name);
        open.scope = g_hash_table_lookup(timeline->suites_by_path, path);
        open.scope = open.scope ? open.scope : split_add_scope(timeline->split, SCOPE_SUITE, path);
        g_hash_table_insert(timeline->suites_by_path, open.scope->name, open.scope);
        split_inherit(timeline->split, open.scope, outer ? outer->scope : NULL);
    }
    g_array_append_val(timeline->suites, open);
}

static void begin_initializer(Timeline *timeline, const Event *cut, FoundScope *current)
{
    Split *split = timeline->split;
    if (g_hash_table_contains(timeline->finished_guards, GSIZE_TO_POINTER(cut->address)))
        return; /* another thread has just run it */
    Open open = {.cut = cut};
    Place guard = split_place_at(split, cut->address);
    const char *name = guard.atom == NO_ATOM ? NULL : walk_atom(split->walk, guard)->name;
    /* That of a library outside the project, or of an object on the heap, is just a part of its case. */
    if (name && current != split->shared) {
        g_autoptr(GString) variable = g_string_new(name);
        g_string_replace(variable, "_ZGV", "_Z", 1);
        open.scope = split_add_scope(split, SCOPE_ONCE, variable->str);
        split_inherit(split, current, open.scope);
    }
    g_array_append_val(timeline->initializers, open);
}

static void end_initializer(Timeline *timeline, const Event *cut)
{
    const Open *open = last_of_thread(timeline->initializers, cut->thread);
    if (!open)
        return;
    uint64_t guard = open->cut->address;
    bool was_waited_for = false;
    close_one(timeline->initializers, open);
    for (guint i = timeline->initializers->len; i--;) {
        if (g_array_index(timeline->initializers, Open, i).cut->address == guard) {
            g_array_remove_index(timeline->initializers, i);
            was_waited_for = true;
        }
    }
    if (was_waited_for || timeline->cases->len > 1)
        g_hash_table_add(timeline->finished_guards, GSIZE_TO_POINTER(guard));
}

static Segment next_segment(Timeline *timeline)
{
    Split *split = timeline->split;
    Segment segment = {UINT64_MAX, NULL, NULL, g_ptr_array_new()};
    EACH (const Open, open, timeline->cases)
        if (open->twins)
            g_ptr_array_extend(segment.cases, open->twins, NULL, NULL);
    EACH (const Open, open, timeline->initializers)
        segment.scope = open->scope ? open->scope : segment.scope;
    if (!segment.scope && segment.cases->len)
        segment.scope =
            segment.cases->len > 1 ? split_add_scope(split, SCOPE_OVERLAP, "") : segment.cases->pdata[0];
    if (!segment.scope && last_of(timeline->suites))
        segment.scope = last_of(timeline->suites)->scope;
    segment.scope = segment.scope ? segment.scope : split->shared;
    EACH_POINTER (FoundScope, open, segment.cases)
        split_inherit(split, open, segment.scope);
    EACH (const Open, open, timeline->initializers)
        if (open->scope)
            split_inherit(split, open->scope, segment.scope);
    return segment;
}

static bool follow(Timeline *timeline, const Event *cut, const Segment *ended)
{
    const Open *own = last_of_thread(timeline->cases, cut->thread);
    EACH_POINTER (FoundScope, open, ended->cases)
        open->has_failed |= cut->detail & DUMP__SIGN__FAILED && (!own || !own->scope || own->scope == open);
    switch ((Dump__Boundary)cut->number) {
    case DUMP__BOUNDARY__CASE_BEGINS:
        return begin_case(timeline, cut);
    case DUMP__BOUNDARY__CASE_ENDS:
        end_case(timeline, cut);
        return true;
    case DUMP__BOUNDARY__SUITE_BEGINS:
        begin_suite(timeline, cut);
        return true;
    case DUMP__BOUNDARY__SUITE_ENDS:
        if (timeline->suites->len)
            close_one(timeline->suites, last_of(timeline->suites));
        return true;
    case DUMP__BOUNDARY__ONCE_BEGINS:
        begin_initializer(timeline, cut, ended->scope);
        return true;
    case DUMP__BOUNDARY__ONCE_ENDS:
        end_initializer(timeline, cut);
        return true;
    default:
        return false;
    }
}

bool timeline_read(Split *split)
{
    g_autoptr(GArray) cases = g_array_new(false, false, sizeof(Open));
    g_autoptr(GArray) suites = g_array_new(false, false, sizeof(Open));
    g_autoptr(GArray) initializers = g_array_new(false, false, sizeof(Open));
    g_autoptr(GHashTable) finished_guards = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) suites_by_path = g_hash_table_new(g_str_hash, g_str_equal);
    g_array_set_clear_func(cases, open_clear);
    Timeline timeline = {split, cases, suites, initializers, finished_guards, suites_by_path};
    Segment segment = next_segment(&timeline);
    bool is_sound = true;
    EACH_POINTER (const Event, cut, split->process->events) {
        if (cut->kind != DUMP__KIND__CUT || !is_sound)
            continue;
        segment.end = cut->time;
        segment.cut = cut;
        g_array_append_val(split->segments, segment);
        is_sound = !(cut->detail & DUMP__SIGN__UNSURE) && follow(&timeline, cut, &segment);
        segment = next_segment(&timeline);
    }
    g_array_append_val(split->segments, segment);
    return is_sound && !cases->len;
}
