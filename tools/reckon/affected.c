#include "core/build/feeds.h"
#include "core/image/demangle.h"
#include "core/image/units.h"
#include "core/store/fact_list.h"
#include "core/verify/modules.h"
#include "selector/suites.h"
#include "tools/reckon/common/query.h"

#include <stdio.h>
#include <string.h>

enum { UNKNOWN, MATCHES, DIFFERS };

typedef struct {
    World *world;
    const Store *store;
    const char *wanted;
    char *path;        /* what it is as a path */
    Feeds *feeds;      /* if it is a source */
    GHashTable *units; /* by module */
    uint8_t *answers;  /* by the fact's id */
} Search;

/* With or without its file, its parameters, its namespaces and what the compiler has added. */
static bool names_function(const char *wanted, const char *name)
{
    const char *colon = strchr(name, ':');
    const char *symbol = colon ? colon + 1 : name;
    g_autofree char *plain = g_strndup(symbol, strcspn(symbol, ". "));
    g_autofree char *whole = demangle_name(plain);
    g_autofree char *bare = demangle_without_parameters(plain);
    g_autofree char *inner = g_strconcat("::", wanted, NULL);
    return g_str_equal(wanted, name) || g_str_equal(wanted, plain) || g_str_equal(wanted, whole) ||
           pattern_matches(wanted, bare) || g_str_has_suffix(bare, inner);
}

/* The index of the unit of the module that the source is, or -1. */
static int find_unit(Search *search, const char *subject, const Units **units)
{
    const ElfFile *elf = modules_get(search->world, subject)->elf;
    if (elf && !g_hash_table_contains(search->units, subject))
        g_hash_table_insert(search->units, g_strdup(subject), units_read(elf));
    *units = g_hash_table_lookup(search->units, subject);
    guint index = 0;
    return *units && g_ptr_array_find_with_equal_func((*units)->paths, search->path, g_str_equal, &index)
               ? (int)index
               : -1;
}

/* A unit counts for the tests that entered its code. Any other source counts for all that load a module of it.
 */
static bool is_made_from_source(Search *search, const Fact *fact)
{
    const Units *units = NULL;
    int unit =
        fact->kind == FACT_MODULE || fact_is_of_function(fact) ? find_unit(search, fact->subject, &units) : -1;
    const Module *module = fact_is_of_module(fact) ? modules_get(search->world, fact->subject) : NULL;
    if (fact->kind == FACT_MODULE)
        return unit < 0 && feeds_module(search->feeds, search->path, module->path) != FEEDS_NOT;
    const Image *image = unit >= 0 ? module_image(search->world, (Module *)module) : NULL;
    uint32_t index = image ? image_find(image, fact->name) : NO_ATOM;
    return index != NO_ATOM && units_at(units, image_atom(image, index)->start) == unit;
}

static bool matches(Search *search, const Fact *fact)
{
    if (fact_is_of_function(fact) && names_function(search->wanted, fact->name))
        return true;
    g_autofree char *path = fact_is_of_path(fact) || fact->kind == FACT_MODULE
                                ? project_absolute(search->world->project, fact->subject)
                                : NULL;
    return (path && path_inside(search->path, path)) || (search->feeds && is_made_from_source(search, fact));
}

static bool has_match(Search *search, GBytes *packed)
{
    g_autoptr(GPtrArray) facts = fact_list_unpack(search->store->facts, packed);
    EACH_POINTER (const Fact, fact, facts) {
        uint8_t *answer = &search->answers[fact->id];
        *answer = *answer ? *answer : matches(search, fact) ? MATCHES : DIFFERS;
        if (*answer == MATCHES)
            return true;
    }
    return false;
}

static void add_ids(Search *search, const Trace *trace, GHashTable *ids)
{
    const GArray *scopes = trace->scopes;
    g_autofree bool *is_affected = g_new(bool, scopes->len + 1);
    bool is_whole = has_match(search, trace->packed_facts);
    for (guint i = 0; i < scopes->len; i++)
        is_affected[i] = is_whole || has_match(search, scope_at(scopes, i)->packed_facts);
    scopes_mark_heirs(scopes, is_affected);
    bool has_others = false;
    for (guint i = 0; i < scopes->len; i++)
        has_others |= scope_is_case(scope_at(scopes, i)) && !is_affected[i];
    if (is_whole || (scopes->len && !has_others))
        set_add(ids, trace->name);
    for (guint i = 0; has_others && i < scopes->len; i++)
        if (scope_is_case(scope_at(scopes, i)) && is_affected[i])
            g_hash_table_add(ids, g_strconcat(trace->name, CASE_SEPARATOR, scope_at(scopes, i)->name, NULL));
}

static GHashTable *find_ids(Search *search, Store *store)
{
    Project *project = search->world->project;
    g_autoptr(GHashTable) modules = table_new(NULL);
    EACH_POINTER (const Run, run, store->runs) {
        suites_add_folders(project, run);
        EACH_POINTER (const Fact, fact, run->facts)
            if (fact->kind == FACT_MODULE)
                g_hash_table_add(modules, project_absolute(project, fact->subject));
    }
    g_autoptr(Tree) tree = tree_is_source(search->path) ? tree_read(search->world) : NULL;
    BuildGraph *graph = tree ? graph_read(project, tree) : NULL;
    search->feeds = tree ? feeds_new(tree, graph, modules) : NULL;
    GHashTable *ids = table_new(NULL);
    EACH_ENTRY (name, const GPtrArray, traces, store->traces)
        if (traces->len)
            add_ids(search, traces->pdata[0], ids);
    feeds_free(search->feeds);
    graph_free(graph);
    return ids;
}

static int run(int count, char **arguments)
{
    gboolean as_json = false;
    const GOptionEntry options[] = {{"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL}, {0}};
    g_autoptr(Project) project = verb_start(&verb_affected, options, &count, &arguments, 1, 1);
    if (!project)
        return EXIT_BAD_USAGE;
    g_autoptr(World) world = world_new(project);
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(world, &error);
    if (!store)
        return verb_fail(error);
    const char *wanted = arguments[1];
    g_autofree char *path =
        path_resolve(wanted, g_file_test(wanted, G_FILE_TEST_EXISTS) ? NULL : project->root);
    g_autoptr(GHashTable) units = table_new((GDestroyNotify)units_free);
    g_autofree uint8_t *answers = g_new0(uint8_t, facts_limit(store->facts));
    g_autoptr(GHashTable) ids = find_ids(&(Search){world, store, wanted, path, NULL, units, answers}, store);
    g_autoptr(GPtrArray) sorted = table_sorted_keys(ids);
    json_t *list = json_array();
    EACH_POINTER (const char, id, sorted) {
        json_array_append_new(list, json_text(id));
        if (!as_json)
            puts(id);
    }
    json_t *document = json_pack("{so}", "affected", list);
    if (as_json)
        verb_print_json(json_incref(document));
    json_decref(document);
    guint untraced = 0;
    EACH_POINTER (const Test, test, store->tests)
        untraced += !store_traces(store, test->name)->len;
    if (!sorted->len)
        verb_say("no trace has a file or a function \"%s\"; one that was inlined counts as its callers",
                 wanted);
    if (untraced)
        verb_say("%u test%s no trace, and may depend on it too", untraced, untraced == 1 ? " has" : "s have");
    return EXIT_SUCCESS;
}

const Verb verb_affected = {"affected", "PATH|FUNCTION",
                            "List the tests and cases that depend on a file, a folder or a function.", run};
