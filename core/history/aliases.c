#include "core/history/aliases.h"

#include "core/base/moment.h"
#include "core/base/text_file.h"
#include "core/store/history.h"

static void alias_clear(gpointer alias)
{
    g_free(((Alias *)alias)->from);
    g_free(((Alias *)alias)->to);
}

static bool read_line(GArray *aliases, const char *line, const char *place, GError **error)
{
    g_autofree char *date = g_strndup(line, strcspn(line, " \t"));
    g_auto(GStrv) ids = g_strsplit(line + strlen(date), " -> ", 3);
    Alias alias = {0};
    if (g_strv_length(ids) != 2 || !*g_strstrip(ids[0]) || !*g_strstrip(ids[1]) ||
        !g_ascii_isdigit(date[strlen(date) - 1]))
        return error_set(error, ERROR_USAGE, "%s: write a line such as: 2027-01-31 old id -> new id", place);
    g_autofree char *what = g_strconcat(place, ": the date", NULL);
    if (!moment_parse(what, date, &alias.until, error))
        return false;
    alias = (Alias){alias.until + NANOSECONDS_A_DAY, g_strdup(ids[0]), g_strdup(ids[1])};
    g_array_append_val(aliases, alias);
    return true;
}

GArray *aliases_read(const Project *project, GError **error)
{
    g_autoptr(GArray) aliases = g_array_new(false, false, sizeof(Alias));
    g_array_set_clear_func(aliases, alias_clear);
    g_autofree char *path = g_build_filename(project->root, ALIASES_FILE, NULL);
    g_autofree char *text =
        g_file_test(path, G_FILE_TEST_EXISTS) ? text_file_read_lines(path, error) : g_strdup("");
    g_auto(GStrv) lines = text ? g_strsplit(text, "\n", -1) : NULL;
    for (guint i = 0; lines && lines[i]; i++) {
        g_autofree char *place = g_strdup_printf("%s:%u", path, i + 1);
        if (*g_strstrip(lines[i]) && *lines[i] != '#' && !read_line(aliases, lines[i], place, error))
            return NULL;
    }
    g_array_sort(aliases, compare_leading_numbers);
    return text ? g_steal_pointer(&aliases) : NULL;
}

/* The cases of a renamed test go with it. */
char *aliases_follow(const GArray *aliases, const char *id, uint64_t time)
{
    char *today = g_strdup(id);
    for (guint i = 0; aliases && i < aliases->len; i++) {
        const Alias *alias = &g_array_index(aliases, Alias, i);
        const char *rest =
            time < alias->until && g_str_has_prefix(today, alias->from) ? today + strlen(alias->from) : NULL;
        if (rest && (!*rest || g_str_has_prefix(rest, CASE_SEPARATOR))) {
            char *renamed = g_strconcat(alias->to, rest, NULL);
            g_free(today);
            today = renamed;
        }
    }
    return today;
}
