#include "core/base/settings.h"

#include <fnmatch.h>
#include <ini.h>

#include "core/base/text_file.h"

enum { DAY = 24 * 60 * 60, LONGEST_LINE = 1 << 16 };

static const struct {
    const char *section, *key;
    size_t list;
    bool is_path;
} list_keys[] = {
    {"select", "always", offsetof(Settings, always), false},
    {"select", "run_all_on", offsetof(Settings, run_all_on), true},
    {"ignore", "paths", offsetof(Settings, ignored_paths), true},
    {"ignore", "variables", offsetof(Settings, ignored_variables), false},
    {"fingerprint", "files", offsetof(Settings, fingerprint_files), true},
    {"fingerprint", "variables", offsetof(Settings, fingerprint_variables), false},
    {"project", "build_folders", offsetof(Settings, build_folders), true},
    {"project", "harness", offsetof(Settings, harness), true},
    {"cases", "functions", offsetof(Settings, case_functions), false},
    {"cases", "framework_state", offsetof(Settings, framework_state), false},
};

typedef struct {
    Settings *settings;
    char *problem; /* the first */
} Parser;

static GPtrArray **list_at(Settings *settings, size_t index)
{
    return &G_STRUCT_MEMBER(GPtrArray *, settings, list_keys[index].list);
}

static char *tidy_path(const char *path)
{
    while (g_str_has_prefix(path, "./"))
        path += 2;
    size_t length = strlen(path);
    return g_strndup(path, length - (length > 1 && path[length - 1] == '/'));
}

static char *add_words(GPtrArray *list, const char *value, bool is_path)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;
    if (*value && !g_shell_parse_argv(value, NULL, &words, &error))
        return g_strdup("a quote is not closed");
    for (char **word = words; word && *word; word++) {
        if (g_str_has_suffix(*word, ","))
            (*word)[strlen(*word) - 1] = '\0';
        if (**word)
            g_ptr_array_add(list, is_path ? tidy_path(*word) : g_strdup(*word));
    }
    return NULL;
}

typedef struct {
    const char *names;
    int64_t factor;
} Unit;

/* A whole number and one of the units, the first if it names none. -1 if the text is none. */
static int64_t parse_amount(const char *value, const Unit *units)
{
    char *rest = NULL;
    guint64 count = g_ascii_strtoull(value, &rest, 10);
    g_autofree char *unit = g_strstrip(g_ascii_strdown(rest, -1));
    for (; rest != value && count <= INT32_MAX && units->names; units++)
        if (!*unit || word_in(unit, units->names))
            return (int64_t)count * units->factor;
    return -1;
}

int64_t duration_parse(const char *text)
{
    static const Unit units[] = {{"d day days", DAY},          {"s second seconds", 1},
                                 {"m min minute minutes", 60}, {"h hour hours", 3600},
                                 {"w week weeks", 7L * DAY},   {0}};
    return parse_amount(text, units);
}

static char *set_max_age(Settings *settings, const char *value)
{
    settings->max_age = duration_parse(value);
    return settings->max_age < 0 ? g_strdup_printf("max_age is \"%s\"; write a time such as 7d or 12h", value)
                                 : NULL;
}

static char *set_max_size(Settings *settings, const char *value)
{
    static const Unit units[] = {{"m mb mib", 1 << 20}, {"k kb kib", 1 << 10}, {"g gb gib", 1 << 30}, {0}};
    int64_t size = parse_amount(value, units);
    settings->max_size = (uint64_t)size;
    return size <= 0 || size > STORE_SIZE_LIMIT / 2
               ? g_strdup_printf("max_size is \"%s\"; write a size such as 256MB, up to 1GB", value)
               : NULL;
}

static const char *mode_name(Mode mode)
{
    return (const char *const[]){"off", "shadow", "live"}[mode];
}

bool mode_parse(const char *text, Mode *mode)
{
    for (*mode = MODE_OFF; *mode <= MODE_LIVE; ++*mode)
        if (!g_ascii_strcasecmp(text, mode_name(*mode)))
            return true;
    return false;
}

static char *set_mode(Settings *settings, const char *value)
{
    return mode_parse(value, &settings->mode)
               ? NULL
               : g_strdup_printf("mode is \"%s\"; write off, shadow or live", value);
}

static const struct {
    const char *section, *key;
    char *(*set)(Settings *settings, const char *value); /* returns what is wrong, or NULL */
} single_keys[] = {
    {"select", "max_age", set_max_age}, {"store", "max_size", set_max_size}, {"run", "mode", set_mode}};

static char *set_dial(Settings *settings, const Dial *dial, const char *value)
{
    char *rest = NULL;
    double number = g_ascii_strtod(value, &rest);
    bool is_percent = dial_is_share(dial) && g_str_equal(rest + strspn(rest, " "), "%");
    if (rest != value && (!*rest || is_percent) &&
        dial_set(&settings->dials, dial, is_percent ? number / 100 : number))
        return NULL;
    return g_strdup_printf("%s is \"%s\"; write %s", dial->name, value,
                           dial_is_share(dial) ? "a share such as 0.95 or 95%" : "a number");
}

static void coverage_set_free(gpointer pointer)
{
    CoverageSet *set = pointer;
    g_free(set->name);
    g_ptr_array_unref(set->sources);
    g_ptr_array_unref(set->tests);
    g_free(set);
}

/* For a section such as [coverage core]; NULL for any other. */
static CoverageSet *coverage_set_of(Settings *settings, const char *section)
{
    size_t length = strlen("coverage");
    if (g_ascii_strncasecmp(section, "coverage", length) || !section[length] || !strchr(" .:", section[length]))
        return NULL;
    g_autofree char *name = g_strstrip(g_strdelimit(g_strdup(section + length + 1), "\"", ' '));
    EACH_POINTER (CoverageSet, set, settings->coverage_sets)
        if (g_str_equal(set->name, name))
            return set;
    if (!*name)
        return NULL;
    CoverageSet *set = g_new(CoverageSet, 1);
    *set = (CoverageSet){g_steal_pointer(&name), g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(settings->coverage_sets, set);
    return set;
}

/* Returns what is wrong with the entry, or NULL. */
static char *apply(Settings *settings, const char *section, const char *key, const char *value)
{
    if (!g_ascii_strcasecmp(section, "depends")) {
        char *problem = *value ? add_words(settings->depends_tests, value, false)
                               : g_strdup_printf("name the tests that depend on %s", key);
        while (settings->depends_paths->len < settings->depends_tests->len)
            g_ptr_array_add(settings->depends_paths, tidy_path(key));
        return problem;
    }
    g_autofree char *unquoted = g_shell_unquote(value, NULL);
    CoverageSet *set = coverage_set_of(settings, section);
    if (set && !g_ascii_strcasecmp(key, "sources"))
        return add_words(set->sources, value, true);
    if (set && !g_ascii_strcasecmp(key, "tests"))
        return add_words(set->tests, value, false);
    if (dial_named(section, key))
        return set_dial(settings, dial_named(section, key), unquoted ? unquoted : value);
    for (size_t i = 0; i < G_N_ELEMENTS(single_keys); i++)
        if (!g_ascii_strcasecmp(section, single_keys[i].section) &&
            !g_ascii_strcasecmp(key, single_keys[i].key))
            return single_keys[i].set(settings, unquoted ? unquoted : value);
    for (size_t i = 0; i < G_N_ELEMENTS(list_keys); i++)
        if (!g_ascii_strcasecmp(section, list_keys[i].section) && !g_ascii_strcasecmp(key, list_keys[i].key))
            return add_words(*list_at(settings, i), value, list_keys[i].is_path);
    return g_strdup_printf("there is no key \"%s\" in section [%s]; docs/settings.md lists the keys", key,
                           section);
}

static int take_entry(void *context, const char *section, const char *key, const char *value)
{
    Parser *parser = context;
    if (!parser->problem)
        parser->problem = apply(parser->settings, section, key, value);
    return !parser->problem;
}

static bool parse(Settings *settings, const char *path, GError **error)
{
    g_autofree char *text = text_file_read_lines(path, error);
    if (!text)
        return false;
    ini_max_line = LONGEST_LINE;
    Parser parser = {settings, NULL};
    int line = ini_parse_string(text, take_entry, &parser);
    g_autofree char *problem = parser.problem;
    return !line || error_set(error, ERROR_USAGE, "%s:%d: %s", path, line,
                              problem ? problem : "expected [section] or key = value");
}

Settings *settings_read(const char *path, GError **error)
{
    Settings *settings = g_new0(Settings, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(list_keys); i++)
        *list_at(settings, i) = g_ptr_array_new_with_free_func(g_free);
    settings->depends_paths = g_ptr_array_new_with_free_func(g_free);
    settings->depends_tests = g_ptr_array_new_with_free_func(g_free);
    settings->max_age = 7L * DAY;
    settings->max_size = 256 << 20;
    settings->mode = MODE_SHADOW;
    settings->dials = usual_dials;
    settings->coverage_sets = g_ptr_array_new_with_free_func(coverage_set_free);
    if (path && !parse(settings, path, error))
        g_clear_pointer(&settings, settings_free);
    return settings;
}

void settings_free(Settings *settings)
{
    if (!settings)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(list_keys); i++)
        g_ptr_array_unref(*list_at(settings, i));
    g_ptr_array_unref(settings->depends_paths);
    g_ptr_array_unref(settings->depends_tests);
    g_ptr_array_unref(settings->coverage_sets);
    g_free(settings);
}

Digest settings_hash_cases(const Settings *settings)
{
    Digest sum = digest_text("cases");
    EACH_POINTER (const char, pattern, settings->case_functions)
        sum = digest_add(sum, digest_mix_text(digest_text("function"), pattern));
    EACH_POINTER (const char, pattern, settings->framework_state)
        sum = digest_add(sum, digest_mix_text(digest_text("state"), pattern));
    return sum;
}

bool pattern_matches(const char *pattern, const char *text)
{
    return g_str_equal(pattern, text) || !fnmatch(pattern, text, FNM_LEADING_DIR);
}

bool patterns_match(const GPtrArray *patterns, const char *text)
{
    EACH_POINTER (const char, pattern, patterns)
        if (pattern_matches(pattern, text))
            return true;
    return false;
}
