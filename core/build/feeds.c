#include "core/build/feeds.h"

#include "core/base/text_file.h"
#include "core/image/units.h"
#include "core/runner/make.h"

/* What one module is known to be compiled from. */
typedef struct {
    GHashTable *units;    /* paths */
    GHashTable *names;    /* base names of the units whose paths are not known */
    GHashTable *objects;  /* what the depfiles say that those units are compiled to */
    GHashTable *included; /* base names that the units without a depfile include, to any depth */
    bool is_unknown;      /* its units cannot be told */
    bool has_other_tool;
    bool has_rust;
    bool has_own_depfile; /* as rustc writes for each program */
    bool lacks_depfiles;
} Origin;

struct Feeds {
    const Tree *tree;
    const BuildGraph *graph;
    GHashTable *modules;
    GHashTable *by_name;  /* a base name to the tree's files that have it */
    GHashTable *origins;  /* by module */
    GHashTable *products; /* by file: graph_products() */
    GHashTable *includes; /* by file: the set of base names in its #include lines */
    GHashTable *ever_included;
    GRegex *include_line;
};

#define COMPUTED_INCLUDE "/" /* no base name */

static void origin_free(gpointer pointer)
{
    Origin *origin = pointer;
    GHashTable *sets[] = {origin->units, origin->names, origin->objects, origin->included};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        g_hash_table_unref(sets[i]);
    g_free(origin);
}

Feeds *feeds_new(const Tree *tree, const BuildGraph *graph, GHashTable *modules)
{
    GDestroyNotify free_set = (GDestroyNotify)g_hash_table_unref;
    Feeds *feeds = g_new(Feeds, 1);
    *feeds = (Feeds){tree,
                     graph,
                     modules,
                     lists_new(),
                     table_new(origin_free),
                     table_new(free_set),
                     table_new(free_set),
                     NULL,
                     g_regex_new("(?:#\\s*(?:include(?:_next)?|embed)|\\.inc(?:lude|bin)|include(?:_str|_bytes)"
                                 "?!\\s*\\()\\s*\\\\?[\"<]([^\">\\\\\\n]+)"
                                 "|-(?:include|imacros)\\s*(\\S+\\.h\\w*)|^\\s*#\\s*include\\s+\\w",
                                 G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL)};
    EACH_ENTRY (path, void, unused, tree->files)
        g_ptr_array_add(lists_at(feeds->by_name, path_base_name(path)), (gpointer)path);
    return feeds;
}

void feeds_free(Feeds *feeds)
{
    if (!feeds)
        return;
    GHashTable *tables[] = {feeds->by_name, feeds->origins, feeds->products, feeds->includes};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_clear_pointer(&feeds->ever_included, g_hash_table_unref);
    g_regex_unref(feeds->include_line);
    g_free(feeds);
}

static GHashTable *includes_of(Feeds *feeds, const char *path)
{
    GHashTable *names = g_hash_table_lookup(feeds->includes, path);
    if (names)
        return names;
    names = table_new(NULL);
    g_hash_table_insert(feeds->includes, g_strdup(path), names);
    g_autofree char *text = text_file_load(path);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(feeds->include_line, text ? text : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int last_group = g_match_info_get_match_count(match) - 1;
        g_autofree char *name = g_match_info_fetch(match, last_group);
        set_add(names, last_group ? path_base_name(name) : COMPUTED_INCLUDE);
    }
    return names;
}

static void add_includes(Feeds *feeds, const char *first, GHashTable *included)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, (gpointer)first);
    EACH_POINTER (const char, path, pending)
        EACH_ENTRY (name, void, unused, includes_of(feeds, path))
            if (set_add(included, name))
                g_ptr_array_extend(pending, lists_at(feeds->by_name, name), NULL, NULL);
}

static void add_unit(Feeds *feeds, Origin *origin, const char *path)
{
    if (!set_add(origin->units, path))
        return;
    GHashTable *objects = g_hash_table_lookup(feeds->graph->products, path);
    if (!objects) {
        origin->lacks_depfiles = true;
        add_includes(feeds, path, origin->included);
        return;
    }
    /* A unit that another one includes also leads to that one's object, which then counts too. */
    EACH_ENTRY (object, void, unused, objects)
        set_add(origin->objects, object);
}

static void add_units_named(Feeds *feeds, Origin *origin, const char *name)
{
    set_add(origin->names, name);
    EACH_POINTER (const char, path, lists_at(feeds->by_name, name))
        add_unit(feeds, origin, path);
}

static void read_origin(Feeds *feeds, Origin *origin, ElfFile *elf)
{
    g_autoptr(Units) units = units_read(elf);
    g_autoptr(GHashTable) placed = table_new(NULL);
    EACH_POINTER (const char, unit, units->paths) {
        g_autofree char *path = path_resolve(unit, "/");
        origin->has_rust |= strstr(unit, ".rs/@/") != NULL;
        if (!g_hash_table_contains(feeds->tree->files, path)) {
            add_units_named(feeds, origin, path_base_name(unit));
            continue;
        }
        add_unit(feeds, origin, path);
        set_add(placed, path_base_name(path));
    }
    bool has_debug_units = g_hash_table_size(origin->units);
    bool is_link_time_optimised = false;
    elf_file_read_symbols(elf);
    EACH (const ElfSymbol, symbol, elf->symbols) {
        if (symbol->type != STT_FILE || g_hash_table_contains(placed, path_base_name(symbol->name)))
            continue;
        is_link_time_optimised |=
            word_in(symbol->name, "<artificial> ld-temp.o") || strstr(symbol->name, ".ltrans");
        origin->has_rust |= strstr(symbol->name, "-cgu.") != NULL;
        add_units_named(feeds, origin, path_base_name(symbol->name));
    }
    origin->has_other_tool = units->has_other_tool;
    origin->is_unknown = !g_hash_table_size(origin->units) || (is_link_time_optimised && !has_debug_units);
}

static const Origin *origin_of(Feeds *feeds, const char *module)
{
    Origin *origin = g_hash_table_lookup(feeds->origins, module);
    if (origin)
        return origin;
    origin = g_new0(Origin, 1);
    *origin = (Origin){table_new(NULL), table_new(NULL), table_new(NULL), table_new(NULL), .is_unknown = true};
    g_hash_table_insert(feeds->origins, g_strdup(module), origin);
    g_autoptr(ElfFile) elf = elf_file_open(module, NULL);
    if (elf)
        read_origin(feeds, origin, elf);
    if (origin->has_rust)
        EACH_ENTRY (path, GHashTable, products, feeds->graph->products)
            origin->has_own_depfile |= g_hash_table_contains(products, module);
    /* A makefile can have the compiler include a header. */
    EACH_ENTRY (path, void, unused, feeds->tree->files)
        if (origin->lacks_depfiles && make_is_makefile(path))
            add_includes(feeds, path, origin->included);
    return origin;
}

static bool is_ever_included(Feeds *feeds, const char *name)
{
    if (!feeds->ever_included) {
        feeds->ever_included = table_new(NULL);
        EACH_ENTRY (path, void, unused, feeds->tree->files)
            if (tree_is_source(path))
                add_includes(feeds, path, feeds->ever_included);
    }
    return g_hash_table_contains(feeds->ever_included, name);
}

static bool shares_an_object(const Feeds *feeds, const Origin *origin, const char *path)
{
    GHashTable *objects = g_hash_table_lookup(feeds->graph->products, path);
    if (!objects)
        return false;
    EACH_ENTRY (object, void, unused, objects)
        if (g_hash_table_contains(origin->objects, object))
            return true;
    return false;
}

/* The tool that made a module may be the project's own, but it is not made from the tool's other inputs. */
static bool is_input_of_other_tool(Feeds *feeds, const char *path)
{
    bool is_input = false;
    EACH_ENTRY (module, void, unused, feeds->modules) {
        const Origin *origin = origin_of(feeds, module);
        if (g_hash_table_contains(origin->units, path) && !origin->has_other_tool)
            return false;
        is_input |= g_hash_table_contains(origin->units, path);
    }
    return is_input;
}

/* Whether rustc's depfiles say that it goes into programs alone, and into nothing that others are made with. */
static bool is_only_in_programs(const Feeds *feeds, const char *path)
{
    GHashTable *products = g_hash_table_lookup(feeds->graph->products, path);
    if (!products)
        return false;
    EACH_ENTRY (product, void, unused, products)
        if (path_has_extension(product, ".rlib .so .a .o") ||
            g_str_has_prefix(path_base_name(product), "build_script_"))
            return false;
    return true;
}

static bool may_feed(Feeds *feeds, const Origin *origin, const char *path)
{
    const char *name = path_base_name(path);
    if (!tree_is_source(path))
        return origin->is_unknown && is_ever_included(feeds, name);
    if (origin->has_rust && path_has_extension(path, ".rs"))
        return !origin->has_own_depfile || !is_only_in_programs(feeds, path);
    if (origin->is_unknown)
        return true;
    if (origin->has_other_tool)
        return !is_input_of_other_tool(feeds, path);
    if (tree_is_unit(path))
        return path_has_extension(path, ".s .S .asm") && !g_hash_table_contains(feeds->graph->products, path);
    return origin->lacks_depfiles &&
           (g_hash_table_contains(origin->included, COMPUTED_INCLUDE) || !is_ever_included(feeds, name));
}

static Feeding feeds_as_itself(Feeds *feeds, const char *path, const char *module)
{
    GHashTable *products = g_hash_table_lookup(feeds->products, path);
    if (!products) {
        products = graph_products(feeds->graph, path);
        g_hash_table_insert(feeds->products, g_strdup(path), products);
    }
    if (g_hash_table_contains(products, module))
        return FEEDS_SURELY;
    if (g_hash_table_contains(feeds->graph->described, module))
        return FEEDS_NOT;

    const Origin *origin = origin_of(feeds, module);
    if (g_hash_table_contains(origin->units, path) ||
        g_hash_table_contains(origin->names, path_base_name(path)) ||
        g_hash_table_contains(origin->included, path_base_name(path)) || shares_an_object(feeds, origin, path))
        return FEEDS_SURELY;
    return may_feed(feeds, origin, path) ? FEEDS_PERHAPS : FEEDS_NOT;
}

Feeding feeds_module(Feeds *feeds, const char *path, const char *module)
{
    Feeding feeding = feeds_as_itself(feeds, path, module);
    if (feeding || !tree_is_source(path) || tree_is_unit(path) ||
        g_hash_table_contains(feeds->graph->products, path))
        return feeding;
    /* A new header may come before one of the same name on the search path. */
    EACH_POINTER (const char, namesake, lists_at(feeds->by_name, path_base_name(path)))
        if (feeds_as_itself(feeds, namesake, module))
            return FEEDS_PERHAPS;
    return FEEDS_NOT;
}
