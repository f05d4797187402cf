/*
 * A change can make a case write a global that another reads, or read one that another leaves changed. No
 * trace shows that yet, so the static graph has to.
 */
#include "core/image/demangle.h"
#include "core/image/globals.h"
#include "core/image/registrars.h"
#include "core/store/fact_list.h"
#include "selector/cases.h"

typedef struct {
    GArray *readers, *writers; /* uint32_t: scopes */
    bool points_to_heap, is_written, is_read;
    bool has_guard; /* a one-time initializer sets it */
} Global;

typedef struct {
    Cases *cases;
    GHashTable *globals;
    Walk *walk;
    bool *is_added; /* by the id of a function's fact */
} NewLinks;

static void global_free(gpointer pointer)
{
    Global *global = pointer;
    g_array_unref(global->readers);
    g_array_unref(global->writers);
    g_free(global);
}

static GPtrArray *facts_of(const Cases *cases, uint32_t scope)
{
    return fact_list_unpack(cases->rules->store->facts, scope_at(cases->trace->scopes, scope)->packed_facts);
}

static Global *global_named(GHashTable *globals, const char *name)
{
    Global *global = g_hash_table_lookup(globals, name);
    if (!global) {
        global = g_new(Global, 1);
        *global = (Global){g_array_new(false, false, sizeof(uint32_t)),
                           .writers = g_array_new(false, false, sizeof(uint32_t))};
        g_hash_table_insert(globals, (gpointer)name, global);
    }
    return global;
}

/* The global that a fact is about, or the state of the process that it was read from; or NULL. */
static const char *global_of(const Fact *fact)
{
    if (fact->kind == FACT_LEAVES || fact_is_read_of_global(fact))
        return fact->name;
    if (fact->kind >= FACT_MENTIONED && fact->kind <= FACT_ENVIRONMENT)
        return LEAVES_VARIABLES;
    return fact_is_of_path(fact) ? LEAVES_DIRECTORY : NULL;
}

/* Whether a file that some case newly leaves behind could belie it. */
static bool is_of_absence(const Fact *fact)
{
    return fact->kind == FACT_LISTING ||
           (fact->kind == FACT_KIND && digest_same(fact->version, world_status_version(FACT_KIND, 0, 0)));
}

static GHashTable *find_globals(const Cases *cases)
{
    GHashTable *globals = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, global_free);
    g_autofree Global **by_id = g_new0(Global *, facts_limit(cases->rules->store->facts));
    for (uint32_t i = 0; i < cases->trace->scopes->len; i++) {
        g_autoptr(GPtrArray) facts = facts_of(cases, i);
        EACH_POINTER (const Fact, fact, facts) {
            if (!global_of(fact))
                continue;
            Global *global = by_id[fact->id] ? by_id[fact->id] : global_named(globals, global_of(fact));
            by_id[fact->id] = global;
            g_array_append_val(fact->kind == FACT_LEAVES ? global->writers : global->readers, i);
            global->points_to_heap |= fact->kind == FACT_READS_HEAP;
            if (is_of_absence(fact))
                g_array_append_val(global_named(globals, LEAVES_FILES)->readers, i);
        }
    }
    EACH (const Scope, scope, cases->trace->scopes) {
        Global *global = scope->kind == SCOPE_ONCE ? g_hash_table_lookup(globals, scope->name) : NULL;
        if (global)
            global->has_guard = true;
    }
    return globals;
}

/* What the C library keeps for the whole process links cases as a global does. */
static void find_uses_of_process(const Image *image, const Atom *atom, GArray *uses)
{
    const struct {
        Patterns functions;
        GlobalUse use;
    } calls[] = {
        {PATTERNS("setenv", "putenv", "unsetenv", "clearenv"), {LEAVES_VARIABLES, GLOBAL_WRITTEN, false}},
        {PATTERNS("*getenv", "exec*", "posix_spawn*", "system", "popen"),
         {LEAVES_VARIABLES, GLOBAL_READ, false}},
        {PATTERNS("chdir", "fchdir"), {LEAVES_DIRECTORY, GLOBAL_WRITTEN, false}},
        {PATTERNS("open", "open64", "openat*", "__open*", "creat*", "fopen*", "freopen*", "mkdir*", "mks*temp*",
                  "mkdtemp", "rename*", "link*", "symlink*", "system", "popen", "*basic_ofstream*",
                  "*basic_fstream*", "*basic_filebuf*4open*", "*filesystem*create*", "*filesystem*copy*"),
         {LEAVES_FILES, GLOBAL_WRITTEN, false}},
    };
    EACH_REFERENCE (reference, image, atom) {
        bool is_import = reference->atom >= image->code_count && reference->atom < image->data_first;
        for (size_t i = 0; is_import && i < G_N_ELEMENTS(calls); i++)
            if (symbol_matches_any(image_atom(image, reference->atom)->symbol, calls[i].functions))
                g_array_append_val(uses, calls[i].use);
    }
}

static void link_to(NewLinks *links, const GlobalUse *use, bool is_changed_code)
{
    Global *global = g_hash_table_lookup(links->globals, use->name);
    /* Only its own initializer sets a guard, and a case inherits that whichever one ran it. */
    if (!global || strstr(use->name, "_ZGV"))
        return;
    bool writes = is_changed_code ? use->use & (GLOBAL_WRITTEN | GLOBAL_ADDRESSED) || global->points_to_heap
                                  : use->use & GLOBAL_WRITTEN && (!global->has_guard || global->writers->len);
    bool reads = is_changed_code && use->use & GLOBAL_READ;
    g_autofree char *name =
        (writes && !global->is_written) || (reads && !global->is_read) ? demangle_name(use->name) : NULL;
    for (guint i = 0; writes && !global->is_written && i < global->readers->len; i++)
        cases_distrust(links->cases, g_array_index(global->readers, uint32_t, i), "R6",
                       g_strdup_printf("a case that runs may now change %s, which it reads", name));
    g_autofree char *why =
        name ? g_strdup_printf("a case that runs may now read %s, which it leaves changed", name) : NULL;
    for (guint i = 0; reads && !global->is_read && i < global->writers->len; i++)
        cases_pull(links->cases, g_array_index(global->writers, uint32_t, i), why);
    global->is_written |= writes;
    global->is_read |= reads;
}

static void walk_on(NewLinks *links, bool is_changed_code)
{
    Walk *walk = links->walk;
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(GlobalUse));
    for (Place place; walk_next(walk, &place); uses->len = 0) {
        walk_find_uses(walk, place, uses);
        if (is_changed_code)
            find_uses_of_process(walk_image(walk, place.module), walk_atom(walk, place), uses);
        EACH (const GlobalUse, use, uses)
            link_to(links, use, is_changed_code);
        EACH_REFERENCE (reference, walk_image(walk, place.module), walk_atom(walk, place))
            walk_add(walk, walk_target(walk, place, reference));
    }
}

static void add_functions(NewLinks *links, uint32_t scope, bool only_changed)
{
    const Cases *cases = links->cases;
    Verifier *verifier = cases->rules->verifier;
    if (scope_at(cases->trace->scopes, scope)->kind == SCOPE_CHILD)
        return; /* it has globals of its own */
    g_autoptr(GPtrArray) facts = facts_of(cases, scope);
    EACH_POINTER (const Fact, fact, facts) {
        if (!fact_is_of_function(fact) || links->is_added[fact->id] ||
            (only_changed &&
             (!verifier_is_rebuilt(verifier, cases->facts, fact->subject) || verifier_holds(verifier, fact))))
            continue;
        links->is_added[fact->id] = true;
        walk_add(links->walk, walk_find(links->walk, fact));
    }
}

static GHashTable *find_traced_functions(const Cases *cases)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) facts = trace_all_facts(cases->rules->store, cases->trace);
    EACH_POINTER (const Fact, fact, facts)
        if (fact_is_of_function(fact))
            g_hash_table_add(names, (gpointer)fact->name);
    return names;
}

/* The code of a new case is what a registrar leads to, and no case has entered. */
static void add_new_cases(NewLinks *links)
{
    Walk *walk = links->walk;
    g_autoptr(GHashTable) traced = find_traced_functions(links->cases);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Place));
    for (uint32_t module = 0; module < walk_module_count(walk); module++)
        for (uint32_t i = 0; i < walk_image(walk, module)->code_count; i++)
            if (walk_atom(walk, (Place){module, i})->only_registers)
                walk_add(walk, (Place){module, i});
    for (Place place; walk_next(walk, &place);) {
        const Atom *atom = walk_atom(walk, place);
        if (atom->kind == ATOM_FUNCTION && !atom->only_registers) {
            if (!g_hash_table_contains(traced, atom->name))
                g_array_append_val(found, place);
            continue;
        }
        EACH_REFERENCE (reference, walk_image(walk, place.module), atom)
            if (reference->kind != REFERENCE_BRANCH)
                walk_add(walk, walk_target(walk, place, reference));
    }
    walk_restart(walk);
    EACH (const Place, place, found)
        walk_add(walk, *place);
}

static void add_addition(Walk *walk, const Addition *addition)
{
    Place module = {walk_module(walk, addition->subject), NO_ATOM};
    if (module.module != UINT32_MAX)
        walk_add(walk, walk_target(walk, module, &(Reference){.atom = addition->atom}));
}

void new_links_follow(Cases *cases)
{
    g_autoptr(GHashTable) globals = find_globals(cases);
    if (!g_hash_table_size(globals))
        return;
    g_autoptr(Walk) walk = walk_of_trace(cases->rules->world, cases->facts);
    g_autofree bool *is_added = g_new0(bool, facts_limit(cases->rules->store->facts));
    NewLinks links = {cases, globals, walk, is_added};
    if (cases->has_new_cases)
        add_new_cases(&links);
    EACH (const Addition, addition, cases->additions)
        add_addition(walk, addition);
    for (guint i = 0; i < cases->news->len; i++)
        add_functions(&links, g_array_index(cases->news, uint32_t, i), true);
    walk_on(&links, true);
    /* The rest of a case that has changed may take other paths too. Of those, only plain stores are followed.
     */
    for (guint i = 0; i < cases->news->len; i++) {
        uint32_t scope = g_array_index(cases->news, uint32_t, i);
        if (!cases->states[scope].is_pulled)
            add_functions(&links, scope, false);
        walk_on(&links, false);
    }
}
