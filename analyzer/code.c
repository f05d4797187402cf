#include "analyzer/code.h"

#include "analyzer/notes.h"

#include "analyzer/entries.h"
#include "analyzer/resolve.h"
#include "core/image/reach.h"
#include "core/image/registrars.h"
#include "core/image/units.h"
#include "core/image/x86/registers.h"
#include "core/verify/listed_cases.h"
#include "core/verify/modules.h"

enum { ATOM_FACT_KINDS = FACT_WATCHED - FACT_FUNCTION + 1 };

/* A module that is read function by function. */
typedef struct {
    Module *module;
    const char *subject;
    Reach *reach;
    uint64_t layout;
    const Fact **facts[ATOM_FACT_KINDS]; /* by atom, once asked for */
    GHashTable *atoms_by_symbol;         /* its imports and exported data: an index, plus one */
    int8_t *per_case;                    /* by atom: 1 or -1 once it is known */
    uint32_t environment_user;           /* main(), if it uses its third argument */
} Probed;

/* Data that one module exports, and that another one of the same process knows by name. */
typedef struct {
    Probed *provider, *user; /* no user stands for a module whose every import counts */
    uint32_t provided, used;
    const char *name;
} SharedData;

struct Code {
    Analysis *analysis;
    GHashTable *probed;      /* by subject; NULL for a module that has no image */
    GHashTable *shared_data; /* a process's modules, as in FACT_BINDINGS, to a GArray of SharedData */
    bool no_source_spells_nul;
};

/* The modules of the process at hand. */
typedef struct {
    GPtrArray *modules, *probed;
    GString *subjects;
    bool has_project_module, has_reported;
    const Split *split; /* of the test, or NULL */
} Loaded;

static void probed_free(gpointer pointer)
{
    Probed *probed = pointer;
    if (!probed)
        return;
    for (int i = 0; i < ATOM_FACT_KINDS; i++)
        g_free(probed->facts[i]);
    g_hash_table_unref(probed->atoms_by_symbol);
    g_free(probed->per_case);
    reach_free(probed->reach);
    g_free(probed);
}

/* With no sources in sight, nothing is known of them. */
static bool no_source_spells_nul(const Tree *tree)
{
    bool has_sources = false;
    EACH_ENTRY (path, void, unused, tree->files) {
        if (!tree_is_source(path) || strstr(path, "/CMakeFiles/"))
            continue;
        if (source_spells_nul(path))
            return false;
        has_sources = true;
    }
    return has_sources;
}

Code *code_new(Analysis *analysis, const Tree *tree)
{
    Code *code = g_new(Code, 1);
    *code = (Code){analysis, table_new(probed_free), table_new((GDestroyNotify)g_array_unref),
                   no_source_spells_nul(tree)};
    return code;
}

void code_free(Code *code)
{
    g_hash_table_unref(code->shared_data);
    g_hash_table_unref(code->probed);
    g_free(code);
}

static uint32_t find_environment_user(const Image *image)
{
    uint32_t index = image_find(image, "main");
    const Atom *entry = index < image->code_count ? image_atom(image, index) : NULL;
    if (!entry || !entry->decoded)
        return entry ? index : NO_ATOM;
    return x86_uses_third_argument(image_code(image, entry)) ? index : NO_ATOM;
}

static Probed *probed_new(Code *code, Module *module, const char *subject)
{
    Image *image = module_image(code->analysis->world, module);
    if (!image)
        return NULL;
    Probed *probed = g_new0(Probed, 1);
    *probed = (Probed){module,
                       subject,
                       reach_new(image, code->no_source_spells_nul),
                       image_layout(image),
                       .atoms_by_symbol = g_hash_table_new(g_str_hash, g_str_equal),
                       .environment_user = find_environment_user(image)};
    for (uint32_t i = image->code_count; i < image->data_first; i++)
        g_hash_table_insert(probed->atoms_by_symbol, (gpointer)image_atom(image, i)->symbol,
                            GUINT_TO_POINTER(i + 1));
    EACH_ENTRY (name, const ElfSymbol, symbol, module->exports)
        if (symbol->type != STT_TLS && image_data_at(image, symbol->address) != NO_ATOM)
            g_hash_table_insert(probed->atoms_by_symbol, (gpointer)name,
                                GUINT_TO_POINTER(image_data_at(image, symbol->address) + 1));
    return probed;
}

static Probed *probed_for(Code *code, Module *module, const char *subject)
{
    gpointer probed = NULL;
    if (!g_hash_table_lookup_extended(code->probed, subject, NULL, &probed)) {
        char *key = g_strdup(subject);
        probed = probed_new(code, module, key);
        g_hash_table_insert(code->probed, key, probed);
    }
    return probed;
}

static uint32_t atom_of_symbol(const Probed *probed, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(probed->atoms_by_symbol, name)) - 1;
}

/* The list of cases stands in for the registrars, in the modules of the program that has them. */
static bool masks_registrars(const Loaded *loaded, const Probed *probed)
{
    return probed->module->image->has_registrars && loaded->split &&
           walk_module(loaded->split->walk, probed->subject) != UINT32_MAX;
}

static bool enter(Probed *probed, uint32_t index, Loaded *loaded)
{
    const Image *image = probed->module->image;
    if (index >= image->code_count)
        return false;
    if (image_atom(image, index)->only_registers && masks_registrars(loaded, probed))
        reach_add_unprobed_from(probed->reach, index);
    else if (!image_atom(image, index)->only_instruments)
        reach_add(probed->reach, index, REACH_ENTERED);
    loaded->has_reported |= image_atom(image, index)->reports_failure;
    return true;
}

static bool enter_functions(Probed *probed, const Process *process, uint64_t counters_id, Loaded *loaded)
{
    if (!g_ptr_array_find(loaded->probed, probed, NULL)) {
        g_ptr_array_add(loaded->probed, probed);
        reach_restart(probed->reach);
    }
    if (loaded->split && loaded->split->process == process)
        return true;
    bool is_sound = true;
    EACH (const uint32_t, index, (GArray *)g_hash_table_lookup(process->hits, GSIZE_TO_POINTER(counters_id)))
        is_sound &= enter(probed, *index, loaded);
    for (guint i = 0; process->first_cut && i < process->events->len; i++)
        EACH_NOTE (note, (const Event *)process->events->pdata[i], DUMP__NOTE__ENTERED)
            is_sound &= note.counters_id != counters_id || enter(probed, note.value, loaded);
    return is_sound;
}

static bool imports_environment(const Module *module)
{
    return g_hash_table_contains(module->imports, "environ") ||
           g_hash_table_contains(module->imports, "__environ");
}

static void add_module(Code *code, FoundTest *test, const Process *process, const Event *event, Loaded *loaded)
{
    Analysis *analysis = code->analysis;
    World *world = analysis->world;
    g_autofree char *path = event_resolve(world, event);
    const char *subject = project_relative(world->project, path);
    /* What the test built itself follows from what the test read to build it. */
    bool is_own = resolve_find_above(test->made, path) &&
                  event->changed + CLOCK_SLACK >= process_launch(test->tops->pdata[0])->time;
    if (is_own || patterns_match(world->project->settings->ignored_paths, subject))
        return;
    if (file_identity(world_status(world, path)) != event->identity) {
        test_set_incomplete(analysis, test, DUMP__CAUSE__CHANGED_INPUT, path);
        if (project_contains(world->project, path))
            analysis_add(analysis, test, FACT_MODULE, subject, ""); /* its sources are still accounted for */
        return;
    }
    Module *module = modules_get(world, subject);
    if (!g_ptr_array_find(loaded->modules, module, NULL)) {
        g_ptr_array_add(loaded->modules, module);
        g_string_append(g_string_append(loaded->subjects, loaded->subjects->len ? "\n" : ""), subject);
    }
    loaded->has_project_module |= module->is_project;
    analysis_add(analysis, test, module->is_project ? FACT_MODULE : FACT_CONTENT, subject, "");
    if (!module->is_project)
        return;
    Probed *probed = event->number ? probed_for(code, module, subject) : NULL;
    if (!probed || probed->layout != event->detail) {
        analysis_add(analysis, test, FACT_LOADED_BYTES, subject, "");
        if (imports_environment(module))
            variables_add_all(analysis, test);
    } else if (!enter_functions(probed, process, event->number, loaded)) {
        test_set_incomplete(analysis, test, DUMP__CAUSE__DAMAGED_DUMP, path);
    }
}

static void find_users(const Loaded *loaded, SharedData data, GArray *found)
{
    EACH_POINTER (const Module, module, loaded->modules) {
        if (module == data.provider->module || !(g_hash_table_contains(module->imports, data.name) ||
                                                 g_hash_table_contains(module->exports, data.name)))
            continue;
        data.user = NULL;
        EACH_POINTER (Probed, other, loaded->probed)
            data.user = other->module == module ? other : data.user;
        data.used = data.user ? atom_of_symbol(data.user, data.name) : 0;
        if (data.used != NO_ATOM)
            g_array_append_val(found, data);
    }
}

static GArray *shared_data_of(Code *code, const Loaded *loaded)
{
    g_autofree char *key = g_strdup_printf("%u %s", loaded->probed->len, loaded->subjects->str);
    GArray *found = g_hash_table_lookup(code->shared_data, key);
    if (found)
        return found;
    found = g_array_new(false, false, sizeof(SharedData));
    g_hash_table_insert(code->shared_data, g_steal_pointer(&key), found);
    EACH_POINTER (Probed, provider, loaded->probed)
        EACH_ENTRY (name, void, unused, provider->atoms_by_symbol)
            if (atom_of_symbol(provider, name) >= provider->module->image->data_first)
                find_users(loaded,
                           (SharedData){
                               .provider = provider, .provided = atom_of_symbol(provider, name), .name = name},
                           found);
    return found;
}

static void add_export(Code *code, FoundTest *test, Probed *probed, const char *name)
{
    uint32_t index = atom_of_symbol(probed, name);
    analysis_add(code->analysis, test, FACT_EXPORT, probed->subject, name);
    if (index != NO_ATOM && index >= probed->module->image->data_first)
        reach_add(probed->reach, index, REACH_INCLUDED);
}

/* Data of one module may point to data of another, so this goes on until nothing is new. */
static void add_shared_data(Code *code, FoundTest *test, const Loaded *loaded)
{
    GArray *shared = shared_data_of(code, loaded);
    g_autofree bool *is_added = g_new0(bool, shared->len + 1);
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (guint i = 0; i < shared->len; i++) {
            const SharedData *data = &g_array_index(shared, SharedData, i);
            if (is_added[i] || (data->user && !reach_role(data->user->reach, data->used)))
                continue;
            add_export(code, test, data->provider, data->name);
            is_added[i] = has_news = true;
        }
    }
}

static void add_atom_fact(Code *code, FoundTest *test, Probed *probed, uint32_t index, FactKind kind)
{
    Analysis *analysis = code->analysis;
    const Fact ***by_atom = &probed->facts[kind - FACT_FUNCTION];
    if (!*by_atom)
        *by_atom = g_new0(const Fact *, probed->module->image->atoms->len);
    if (!(*by_atom)[index]) {
        g_autofree char *name = module_watch_name(probed->module, index);
        (*by_atom)[index] = facts_get(analysis->facts, kind, probed->subject, name,
                                      world_observe(analysis->world, kind, probed->subject, name));
    }
    g_ptr_array_add(test->sink, (gpointer)(*by_atom)[index]);
}

/* Each case may watch thousands of atoms, and matching a symbol is slow. */
static bool is_per_case(Probed *probed, uint32_t index)
{
    const Image *image = probed->module->image;
    probed->per_case = probed->per_case ? probed->per_case : g_new0(int8_t, image->atoms->len);
    if (!probed->per_case[index])
        probed->per_case[index] = registrars_is_per_case(image_atom(image, index)) ? 1 : -1;
    return probed->per_case[index] > 0;
}

/* True if what was reached walks the environment. */
static bool add_reached(Code *code, FoundTest *test, Probed *probed, bool has_reported)
{
    bool walks_environment = false;
    EACH (const uint32_t, index, reach_atoms(probed->reach)) {
        const Atom *atom = image_atom(probed->module->image, *index);
        ReachRole role = reach_role(probed->reach, *index);
        if (role == REACH_ENTERED)
            add_atom_fact(code, test, probed, *index,
                          has_reported ? FACT_FUNCTION : FACT_FUNCTION_WITHOUT_LINES);
        else if (role == REACH_UNPROBED ||
                 (role == REACH_WATCHED && !(test->split && is_per_case(probed, *index))))
            add_atom_fact(code, test, probed, *index, role == REACH_WATCHED ? FACT_WATCHED : FACT_UNPROBED);
        if (atom->asks_cpu)
            analysis_add(code->analysis, test, FACT_CPU, "", "");
        if (*index == probed->environment_user ||
            (role == REACH_IMPORTED && word_in(atom->symbol, "environ _environ __environ"))) {
            variables_add_all(code->analysis, test);
            walks_environment = true;
        }
    }
    return walks_environment;
}

static void add_looked_up(Code *code, FoundTest *test, const Process *process, const Loaded *loaded)
{
    EACH_POINTER (const Event, event, process->events)
        if (event->kind == DUMP__KIND__SYMBOL)
            EACH_POINTER (Probed, probed, loaded->probed)
                add_export(code, test, probed, event->name);
}

/* False unless the function lists cases. */
static bool enter_lister(Code *code, FoundTest *test, Probed *probed, uint32_t index)
{
    Analysis *analysis = code->analysis;
    const Framework *framework = test->split->framework;
    Image *image = probed->module->image;
    g_autoptr(Lister) lister = lister_read(image, index, framework, analysis->world->project->settings);
    if (!lister)
        return false;
    g_autofree char *name = listed_cases_name(image_atom(image, index), framework, lister);
    g_ptr_array_add(test->facts,
                    (gpointer)facts_get(analysis->facts, FACT_LISTED, probed->subject, name, lister->rest));
    add_atom_fact(code, test, probed, index, FACT_LISTER);
    reach_add(probed->reach, index, REACH_INCLUDED);
    return true;
}

static void add_scope(Code *code, FoundTest *test, FoundScope *scope, Loaded *loaded, Probed **by_module)
{
    test->sink = scope->facts;
    loaded->has_reported = scope->has_reported;
    bool may_list = scope == test->split->shared && !scope->has_reported;
    g_autoptr(GHashTable) tried = may_list ? g_hash_table_new(NULL, NULL) : NULL;
    EACH (const Place, place, scope->entered) {
        Probed *probed = by_module[place->module];
        if (!may_list || (g_hash_table_add(tried, walk_atom(test->split->walk, *place)) &&
                          !enter_lister(code, test, probed, place->atom)))
            enter(probed, place->atom, loaded);
    }
    add_shared_data(code, test, loaded);
    EACH_POINTER (Probed, probed, loaded->probed) {
        if (add_reached(code, test, probed, loaded->has_reported))
            split_inherit(test->split, scope, test->split->environment);
        if (scope == test->split->shared)
            reach_set_base(probed->reach);
        reach_rewind(probed->reach);
    }
}

static void add_scopes(Code *code, FoundTest *test, Loaded *loaded)
{
    const Split *split = test->split;
    g_autofree Probed **by_module = g_new0(Probed *, walk_module_count(split->walk));
    EACH (const SplitModule, module, split->modules) {
        by_module[module->module] =
            probed_for(code, modules_get(code->analysis->world, module->subject), module->subject);
        if (!walk_image(split->walk, module->module)->has_registrars)
            continue;
        analysis_add(code->analysis, test, FACT_REGISTRARS, module->subject, "");
        analysis_add(code->analysis, test, FACT_CASE_LIST, module->subject, "");
        entries_add_facts(code->analysis, test, module);
    }
    add_scope(code, test, split->shared, loaded, by_module);
    EACH_POINTER (FoundScope, scope, split->scopes)
        if (scope->entered->len)
            add_scope(code, test, scope, loaded, by_module);
}

static void add_process(Code *code, FoundTest *test, const Process *process)
{
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    g_autoptr(GPtrArray) probed_modules = g_ptr_array_new();
    g_autoptr(GString) subjects = g_string_new(NULL);
    /* What a framework prints may have line numbers, and something may be reading it. */
    bool may_print_lines = process->first_cut ? !test->split || process->has_failed_case : process->status != 0;
    Loaded loaded = {modules, probed_modules, subjects, false, may_print_lines, test->split};
    test_aim(test, process, 0);
    EACH_POINTER (const Event, event, process->events) {
        if (event->kind == DUMP__KIND__MODULE)
            add_module(code, test, process, event, &loaded);
        loaded.has_reported |= event->kind == DUMP__KIND__ASSERTION;
    }
    if (!loaded.has_project_module)
        return;
    bool is_split = test->split && test->split->process == process && !test->cause;
    analysis_add(code->analysis, test, FACT_BINDINGS, subjects->str, "");
    EACH_POINTER (const Probed, probed, probed_modules)
        analysis_add(code->analysis, test, FACT_MODULE_WIDE, probed->subject,
                     masks_registrars(&loaded, probed) ? "less registrars" : "");
    add_looked_up(code, test, process, &loaded);
    if (is_split) {
        add_scopes(code, test, &loaded);
        return;
    }
    add_shared_data(code, test, &loaded);
    EACH_POINTER (Probed, probed, probed_modules)
        add_reached(code, test, probed, loaded.has_reported);
}

void code_add_facts(Code *code, FoundTest *test)
{
    g_autoptr(GPtrArray) processes = test_processes(test);
    EACH_POINTER (const Process, process, processes) {
        add_process(code, test, process);
        if (test->facts->len > 2 * facts_limit(code->analysis->facts))
            facts_sort(test->facts);
    }
    facts_sort(test->facts);
    if (test->split)
        g_clear_pointer(&test->split->walk, walk_free);
    if (modules_are_heavy(code->analysis->world)) {
        g_hash_table_remove_all(code->shared_data);
        g_hash_table_remove_all(code->probed);
        modules_trim(code->analysis->world);
    }
}
