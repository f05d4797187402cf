#include "selector/change_list.h"

#include "core/base/text_file.h"

/* git's paths start at the top of the repository, which may be above the root. People's may start here. */
static void add_path(const Project *project, const char *name, GHashTable *paths)
{
    g_autofree char *repository = path_find_upwards(project->root, ".git");
    g_autofree char *here = g_get_current_dir();
    const char *const bases[] = {project->root, repository ? repository : project->root, here};
    bool is_found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++) {
        g_autofree char *folder = g_path_get_dirname(name);
        g_autofree char *real_folder = path_resolve(folder, bases[i]);
        g_autofree char *path = g_canonicalize_filename(path_base_name(name), real_folder);
        bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
        if (i < 2 || (exists && !is_found))
            set_add(paths, path);
        is_found |= exists;
    }
}

static void add_line(const Project *project, char *line, GHashTable *paths)
{
    g_autofree char *exact = g_strdup(line);
    size_t length = strlen(g_strstrip(line));
    if (length > 1 && line[0] == '"' && line[length - 1] == '"') {
        line[length - 1] = '\0';
        g_autofree char *unquoted = g_strcompress(line + 1);
        add_path(project, unquoted, paths);
    } else if (length) {
        /* A name may really end in a space or hold a backslash, and a list can only add tests. */
        add_path(project, exact, paths);
        add_path(project, line, paths);
        add_path(project, g_strdelimit(line, "\\", '/'), paths);
    }
}

static void add_terminated(const Project *project, const char *list, size_t size, GHashTable *paths)
{
    for (size_t at = 0; at < size; at += strlen(list + at) + 1)
        if (list[at])
            add_path(project, list + at, paths);
}

bool change_list_read(const Project *project, const char *file, GHashTable *paths, GError **error)
{
    g_autoptr(GString) text = text_file_read(file, error);
    if (!text)
        return false;
    size_t first = strlen(text->str);
    if (first <= 1 && text->len >= 6 && !text->str[first + 2] && !text->str[first + 4])
        return error_set(error, ERROR_USAGE,
                         "%s seems to be UTF-16 without a byte order mark; save it as UTF-8", file);
    if (first < text->len) {
        add_terminated(project, text->str, text->len, paths);
        return true;
    }
    g_auto(GStrv) lines = g_strsplit_set(text->str, "\r\n", -1);
    for (char **line = lines; *line; line++)
        add_line(project, *line, paths);
    return true;
}

bool change_list_since(const Project *project, const char *base, GHashTable *paths, GError **error)
{
    const char *const find_fork[] = {"git", "merge-base", "HEAD", base, NULL};
    g_autoptr(GBytes) fork = *base == '-' ? NULL : command_output(project->root, find_fork, NULL);
    /* A shallow clone may have both commits and not the one where they part. */
    g_autofree char *commit =
        fork && g_bytes_get_size(fork) ? g_strchomp(g_strdup(g_bytes_get_data(fork, NULL))) : g_strdup(base);
    const char *const compare[] = {"git", "diff", "--name-only", "--no-renames", "-z", commit, "--", NULL};
    g_autoptr(GBytes) list = *base == '-' ? NULL : command_output(project->root, compare, NULL);
    if (!list)
        return error_set(error, ERROR_USAGE,
                         "git cannot compare %s with \"%s\"; name a commit that has been fetched",
                         project->root, base);
    add_terminated(project, g_bytes_get_data(list, NULL), g_bytes_get_size(list), paths);
    return true;
}
