#include "core/build/graph.h"

#include "core/base/text_file.h"

void graph_add(BuildGraph *graph, const char *source, const char *product)
{
    GHashTable *products = g_hash_table_lookup(graph->products, source);
    if (!products) {
        products = table_new(NULL);
        g_hash_table_insert(graph->products, g_strdup(source), products);
    }
    set_add(products, product);
}

/* NULL for a file outside the project. */
static const char *resolve(BuildGraph *graph, const char *name, const char *base)
{
    if (g_str_has_prefix(name, "/usr/") && !project_contains(graph->project, name))
        return NULL;
    g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(base, name, NULL);
    char *real = g_hash_table_lookup(graph->resolved, path);
    if (!real) {
        real = path_resolve(path, base);
        g_hash_table_insert(graph->resolved, g_steal_pointer(&path), real);
    }
    return project_contains(graph->project, real) ? real : NULL;
}

/* The words of one rule. Those before `target_count` are its targets. */
typedef struct {
    GPtrArray *words;
    guint target_count;
} Rule;

static void end_word(Rule *rule, GString *word)
{
    if (word->len)
        g_ptr_array_add(rule->words, g_strdup(word->str));
    g_string_truncate(word, 0);
}

/* Reads one logical line. make escapes with a backslash, and ninja with a dollar sign. */
static const char *read_rule(const char *at, char escape, Rule *rule)
{
    g_autoptr(GString) word = g_string_new(NULL);
    g_ptr_array_set_size(rule->words, 0);
    rule->target_count = 0;
    for (; *at && *at != '\n'; at++) {
        if (at[0] == escape && at[1] == '\n') {
            end_word(rule, word);
            at++;
        } else if ((at[0] == escape && at[1] && strchr(" #:", at[1])) || (at[0] == '$' && at[1] == '$')) {
            g_string_append_c(word, *++at);
        } else if (*at == ':' && !rule->target_count) {
            end_word(rule, word);
            rule->target_count = rule->words->len;
        } else if (g_ascii_isspace(*at)) {
            end_word(rule, word);
        } else {
            g_string_append_c(word, *at);
        }
    }
    end_word(rule, word);
    return at + (*at == '\n');
}

static void add_rule(BuildGraph *graph, const Rule *rule, const char *base, bool is_whole)
{
    for (guint target = 0; target < rule->target_count; target++) {
        const char *product = resolve(graph, rule->words->pdata[target], base);
        /* What follows || only sets an order. */
        for (guint i = rule->target_count;
             product && i < rule->words->len && !g_str_equal(rule->words->pdata[i], "||"); i++) {
            const char *source = resolve(graph, rule->words->pdata[i], base);
            if (source)
                graph_add(graph, source, product);
        }
        if (product && is_whole)
            set_add(graph->described, product);
    }
}

/* A depfile's paths are relative to where the compiler ran, which is a folder above it as a rule. */
static char *find_base(const char *path, const Rule *rule)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const char *const clues[] = {rule->words->pdata[rule->target_count], rule->words->pdata[0]};
    for (size_t i = 0; i < G_N_ELEMENTS(clues); i++) {
        char *base = g_path_is_absolute(clues[i]) ? NULL : path_find_upwards(folder, clues[i]);
        if (base)
            return base;
    }
    return g_steal_pointer(&folder);
}

static void read_makefile(BuildGraph *graph, const char *path, const char *text, const char *known_base)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *base = g_strdup(known_base);
    Rule rule = {words, 0};
    while (*text) {
        bool is_rule = *text != '\t' && *text != '#' && *text != '.';
        is_rule |=
            g_str_has_prefix(text, "./") || g_str_has_prefix(text, "../") || g_str_has_prefix(text, ".libs/");
        text = read_rule(text, '\\', &rule);
        if (!is_rule || !rule.target_count || rule.target_count == words->len)
            continue;
        base = base ? base : find_base(path, &rule);
        add_rule(graph, &rule, base, known_base);
    }
}

/* CMake writes Makefile.cmake whenever it generates the build, and lists in it the files that it read. */
static void read_configure_inputs(BuildGraph *graph, const char *path, const char *text, const char *base)
{
    const char *list = strstr(text, "set(CMAKE_MAKEFILE_DEPENDS");
    const char *end = list ? strstr(list, "\n  )") : NULL;
    g_autofree char *block = end ? g_strndup(list, (gsize)(end - list)) : g_strdup("");
    g_auto(GStrv) parts = g_strsplit(block, "\"", -1);
    for (guint i = 1; parts[0] && parts[i] && parts[i + 1]; i += 2) {
        const char *source = resolve(graph, parts[i], base);
        if (source)
            graph_add(graph, source, path);
    }
}

/* `ninja -t deps` prints each object, and under it its headers, indented. */
static bool read_ninja_headers(BuildGraph *graph, const char *folder)
{
    g_autoptr(GBytes) output =
        command_output(folder, (const char *const[]){"ninja", "-n", "-t", "deps", NULL}, NULL);
    g_auto(GStrv) lines =
        g_strsplit(output && g_bytes_get_size(output) ? g_bytes_get_data(output, NULL) : "", "\n", -1);
    const char *product = NULL;
    for (char **line = lines; *line; line++) {
        char *end = strstr(*line, ": #deps");
        const char *source = **line == ' ' ? resolve(graph, g_strchug(*line), folder) : NULL;
        if (end) {
            *end = '\0';
            product = resolve(graph, *line, folder);
        } else if (source && product) {
            graph_add(graph, source, product);
        }
    }
    return *lines;
}

static void read_ninja(BuildGraph *graph, const char *text, const char *folder)
{
    bool knows_headers = read_ninja_headers(graph, folder);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    Rule rule = {words, 0};
    while (*text) {
        bool is_rule = g_str_has_prefix(text, "build ");
        text = read_rule(text + (is_rule ? strlen("build ") : 0), '$', &rule);
        if (!is_rule || !rule.target_count || rule.target_count == words->len)
            continue;
        g_ptr_array_remove_index(words, rule.target_count); /* the name of the command */
        for (guint i = words->len; i--;) {
            if (g_str_equal(words->pdata[i], "|")) {
                g_ptr_array_remove_index(words, i);
                rule.target_count -= i < rule.target_count;
            }
        }
        add_rule(graph, &rule, folder, knows_headers);
    }
}

static void read_rule_file(BuildGraph *graph, const char *path)
{
    g_autofree char *text = text_file_load(path);
    g_autofree char *folder = g_path_get_dirname(path);
    const char *name = path_base_name(path);
    bool is_cmake = word_in(name, "build.make Makefile.cmake");
    g_autofree char *top = is_cmake ? path_find_upwards(folder, "CMakeCache.txt") : NULL;
    if (!text || (is_cmake && !top))
        return;
    if (g_str_equal(name, "build.ninja"))
        read_ninja(graph, text, folder);
    else if (g_str_equal(name, "Makefile.cmake"))
        read_configure_inputs(graph, path, text, top);
    else
        read_makefile(graph, path, text, top);
}

BuildGraph *graph_read(Project *project, const Tree *tree)
{
    BuildGraph *graph = g_new(BuildGraph, 1);
    *graph = (BuildGraph){project, table_new((GDestroyNotify)g_hash_table_unref), table_new(NULL),
                          table_new(g_free)};
    EACH_POINTER (const char, path, tree->rule_files)
        read_rule_file(graph, path);
    return graph;
}

void graph_free(BuildGraph *graph)
{
    if (!graph)
        return;
    g_hash_table_unref(graph->products);
    g_hash_table_unref(graph->described);
    g_hash_table_unref(graph->resolved);
    g_free(graph);
}

GHashTable *graph_products(const BuildGraph *graph, const char *source)
{
    GHashTable *found = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, (gpointer)source);
    EACH_POINTER (const char, path, pending) {
        GHashTable *products = g_hash_table_lookup(graph->products, path);
        if (!products)
            continue;
        EACH_ENTRY (product, void, unused, products)
            if (g_hash_table_add(found, (gpointer)product))
                g_ptr_array_add(pending, (gpointer)product);
    }
    return found;
}

bool graph_ninja_has_work(const char *folder)
{
    g_autoptr(GBytes) output = command_output(folder, (const char *const[]){"ninja", "-n", NULL}, NULL);
    const char *text = output && g_bytes_get_size(output) ? g_bytes_get_data(output, NULL) : NULL;
    return !text ||
           g_regex_match_simple("Building|Compiling|Linking|Re-running|Regenerating", text, G_REGEX_RAW, 0);
}
