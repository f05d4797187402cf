#include "reports/coverage.h"

#include "core/base/moment.h"

#include "core/store/fact_list.h"
#include "core/verify/modules.h"

typedef struct {
    const Selection *selection;
    const GPtrArray *sets;
    Coverage *coverage;
    GHashTable *by_source; /* a file and a symbol to the SourceFunction */
    GHashTable *modules;   /* a subject to a table from its atoms' names to their SourceFunctions */
} Finder;

static bool is_from_the_toolchain(const Atom *atom)
{
    return atom->only_registers || atom->only_instruments || g_str_equal(atom->file, "crtstuff.c") ||
           symbol_matches_any(atom->symbol, PATTERNS("_start", "_init", "_fini", "_dl_relocate_static_pie",
                                                     "__libc_csu_*", "_GLOBAL__sub_I_*", "_sub_I_0*",
                                                     "_sub_D_0*", "__x86.*", "__cxx_global_var_init*",
                                                     "_Z41__static_initialization_and_destruction_0*"));
}

/* gcc's clones, such as parse.part.0, are their function; so are a destructor's variants, which share its line.
 */
static SourceFunction *function_at(Finder *finder, const Atom *atom, const char *file, int line)
{
    g_autofree char *symbol = g_strndup(atom->symbol, strcspn(atom->symbol, "."));
    g_autofree char *key = line && g_str_has_prefix(symbol, "_Z") ? g_strdup_printf("%s\n%d", file, line)
                                                                  : g_strconcat(file, "\n", symbol, NULL);
    SourceFunction *function = g_hash_table_lookup(finder->by_source, key);
    if (!function) {
        function = g_new(SourceFunction, 1);
        *function = (SourceFunction){g_intern_string(file), g_intern_string(symbol), line,
                                     g_new0(bool, finder->sets->len + 1)};
        g_hash_table_insert(finder->by_source, g_steal_pointer(&key), function);
        g_ptr_array_add(finder->coverage->functions, function);
    }
    function->symbol = strcmp(symbol, function->symbol) < 0 ? g_intern_string(symbol) : function->symbol;
    return function;
}

static GHashTable *read_module(Finder *finder, const char *subject)
{
    GHashTable *by_name = g_hash_table_lookup(finder->modules, subject);
    if (by_name)
        return by_name;
    g_hash_table_insert(finder->modules, g_strdup(subject), by_name = table_new(NULL));
    World *world = finder->selection->world;
    if (modules_are_heavy(world))
        modules_trim(world);
    const Image *image = module_image(world, modules_get(world, subject));
    const SourcePlace *places = image ? module_sources(modules_get(world, subject)) : NULL;
    bool has_sources = false;
    for (uint32_t i = 0; image && i < image->code_count; i++)
        has_sources |= places[i].path != NULL;
    for (uint32_t i = 0; image && i < image->code_count; i++) {
        const Atom *atom = image_atom(image, i);
        const char *path = places[i].path;
        if (atom->kind == ATOM_FUNCTION && atom->symbol && !is_from_the_toolchain(atom) &&
            (path ? project_contains(world->project, path) : !has_sources))
            g_hash_table_insert(by_name, g_strdup(atom->name),
                                function_at(finder, atom,
                                            path ? project_relative(world->project, path) : COVERAGE_NO_SOURCE,
                                            places[i].line));
    }
    return by_name;
}

static void add_facts(Finder *finder, GBytes *packed, const char *test, const char *id)
{
    g_autofree bool *counts_for = g_new(bool, finder->sets->len + 1);
    counts_for[0] = true;
    EACH_POINTER (const CoverageSet, set, finder->sets)
        counts_for[set_index + 1] =
            !set->tests->len || patterns_match(set->tests, test) || patterns_match(set->tests, id);
    g_autoptr(GPtrArray) facts = fact_list_unpack(finder->selection->store->facts, packed);
    EACH_POINTER (const Fact, fact, facts) {
        GHashTable *by_name =
            fact->kind == FACT_MODULE || fact_is_of_function(fact) ? read_module(finder, fact->subject) : NULL;
        SourceFunction *function = by_name ? g_hash_table_lookup(by_name, fact->name) : NULL;
        for (guint i = 0; function && i <= finder->sets->len; i++)
            function->is_entered[i] |= counts_for[i];
    }
}

static void add_test(Finder *finder, const char *name, const Decision *decision)
{
    const Trace *trace = decision->trace;
    if (trace)
        add_facts(finder, trace->packed_facts, name, name);
    for (guint i = 0; trace && i < trace->scopes->len; i++) {
        const Scope *scope = scope_at(trace->scopes, i);
        g_autofree char *id = g_strconcat(name, CASE_SEPARATOR, scope->name, NULL);
        if (scope->kind != SCOPE_PAST)
            add_facts(finder, scope->packed_facts, name, id);
    }
}

static void count_gaps(const Selection *selection, Coverage *coverage)
{
    g_autoptr(GHashTable) known = table_new(NULL);
    EACH_POINTER (const Test, row, selection->store->tests) {
        bool is_untraced = row->cause && row->cause != DUMP__CAUSE__WAS_SKIPPED;
        if ((row->failed || is_untraced) && g_hash_table_contains(selection->decisions, row->name) &&
            set_add(known, row->name))
            *(row->failed ? &coverage->failed : &coverage->untraced) += 1;
    }
    EACH_ENTRY (name, const Decision, decision, selection->decisions) {
        g_autoptr(Decision) summary = decision_summarise(decision);
        bool is_stale = false;
        EACH (const Reason, reason, summary->reasons)
            is_stale |= word_in(reason->rule, "R1 R2 R5") || strstr(reason->detail, " was built");
        coverage->stale += is_stale && !g_hash_table_contains(known, name);
    }
}

static void function_free(gpointer function)
{
    g_free(((SourceFunction *)function)->is_entered);
    g_free(function);
}

static int compare_functions(gconstpointer left_pointer, gconstpointer right_pointer)
{
    const SourceFunction *left = *(const SourceFunction *const *)left_pointer;
    const SourceFunction *right = *(const SourceFunction *const *)right_pointer;
    int order = strcmp(left->file, right->file);
    order = order ? order : COMPARE(left->line, right->line);
    return order ? order : strcmp(left->symbol, right->symbol);
}

bool coverage_includes(const Settings *settings, guint count, const SourceFunction *function)
{
    return !count || patterns_match(((const CoverageSet *)settings->coverage_sets->pdata[count - 1])->sources,
                                    function->file);
}

Coverage *coverage_find(const Selection *selection)
{
    const Settings *settings = selection->world->project->settings;
    Coverage *coverage = g_new0(Coverage, 1);
    coverage->functions = g_ptr_array_new_with_free_func(function_free);
    coverage->counts = g_array_new(false, false, sizeof(CoverageCount));
    g_autoptr(GHashTable) by_source = table_new(NULL);
    g_autoptr(GHashTable) modules = table_new((GDestroyNotify)g_hash_table_unref);
    Finder finder = {selection, settings->coverage_sets, coverage, by_source, modules};
    EACH_ENTRY (name, const Decision, decision, selection->decisions)
        add_test(&finder, name, decision);
    count_gaps(selection, coverage);
    g_ptr_array_sort(coverage->functions, compare_functions);
    for (guint i = 0; i <= finder.sets->len; i++) {
        CoverageCount count = {i ? ((const CoverageSet *)finder.sets->pdata[i - 1])->name : "", 0, 0};
        EACH_POINTER (const SourceFunction, function, coverage->functions) {
            bool counts = coverage_includes(settings, i, function);
            count.functions += counts;
            count.uncovered += counts && !function->is_entered[i];
        }
        g_array_append_val(coverage->counts, count);
    }
    return coverage;
}

void coverage_free(Coverage *coverage)
{
    g_ptr_array_unref(coverage->functions);
    g_array_unref(coverage->counts);
    g_free(coverage);
}

bool coverage_save(const Coverage *coverage, Project *project, const char *commit, GError **error)
{
    if (coverage->failed || coverage->stale || !coverage->functions->len || strchr(commit, '+'))
        return error_set(error, ERROR_FAILED, "no baseline is saved, since %s",
                         coverage->failed      ? "a test failed"
                         : coverage->stale     ? "some tests have yet to run"
                         : strchr(commit, '+') ? "there are uncommitted changes"
                                               : "no test has entered a function");
    g_autoptr(World) world = world_new(project);
    g_autoptr(Store) store = store_open_to_write(world, error);
    uint64_t now = moment_now();
    EACH (const CoverageCount, count, coverage->counts)
        if (store)
            history_add_baseline(store->history, &(Baseline){now, (char *)commit, (char *)count->name,
                                                             count->functions, count->uncovered});
    return store && store_commit(store, world, error);
}
