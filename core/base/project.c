#include "core/base/project.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/base/text_file.h"
#include "schemas/dump_format.h"

const char *path_inside(const char *folder, const char *path)
{
    size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);
    if (strncmp(folder, path, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_is_kernel_made(const char *path)
{
    return path_inside("/proc", path) || path_inside("/sys", path);
}

bool path_has_extension(const char *path, const char *extensions)
{
    const char *extension = strrchr(path_base_name(path), '.');
    return extension && word_in(extension, extensions);
}

char *path_find_upwards(const char *folder, const char *name)
{
    g_autofree char *current = g_strdup(folder);
    for (char *slash = current + strlen(current); slash && slash > current; slash = strrchr(current, '/')) {
        *slash = '\0';
        g_autofree char *path = g_build_filename(current, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&current);
    }
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void path_remove_all(const char *folder)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *path_resolve(const char *path, const char *base)
{
    g_autofree char *current = base ? g_strdup(base) : g_get_current_dir();
    g_autofree char *whole = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(current, path, NULL);
    for (size_t length = strlen(whole); length > 1; length--) {
        g_autofree char *start = whole[length] == '/' || !whole[length] ? g_strndup(whole, length) : NULL;
        g_autofree char *real = start ? realpath(start, NULL) : NULL;
        if (real)
            return g_canonicalize_filename(whole[length] ? whole + length + 1 : ".", real);
    }
    return g_canonicalize_filename(whole, "/");
}

static const char *choose(const char *given, const char *variable)
{
    const char *value = given ? given : g_getenv(variable);
    return value && *value ? value : NULL;
}

static char *find_root(void)
{
    g_autofree char *here = path_resolve(".", NULL);
    g_autofree char *by_settings = path_find_upwards(here, SETTINGS_FILE);
    g_autofree char *by_git = path_find_upwards(here, ".git");
    if (by_settings && (!by_git || strlen(by_settings) > strlen(by_git)))
        return g_steal_pointer(&by_settings);
    return by_git ? g_steal_pointer(&by_git) : g_steal_pointer(&here);
}

Project *project_open(const char *root, const char *store, const char *config, GError **error)
{
    g_autoptr(Project) project = g_new0(Project, 1);
    root = choose(root, "REC_ROOT");
    store = choose(store, "REC_STORE");
    project->root = root ? path_resolve(root, NULL) : find_root();
    project->store = store ? path_resolve(store, NULL) : path_resolve(".reckon/store.db", project->root);
    project->folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(project->folders, g_strdup(project->root));
    if (!g_file_test(project->root, G_FILE_TEST_IS_DIR)) {
        error_set(error, ERROR_USAGE, "the root %s is not a folder; check --root and REC_ROOT", project->root);
        return NULL;
    }

    g_autofree char *usual = g_build_filename(project->root, SETTINGS_FILE, NULL);
    project->settings =
        settings_read(config || !g_file_test(usual, G_FILE_TEST_EXISTS) ? config : usual, error);
    if (!project->settings)
        return NULL;
    EACH_POINTER (const char, folder, project->settings->build_folders) {
        g_autofree char *absolute = path_resolve(folder, project->root);
        project_add_folder(project, absolute);
    }
    return g_steal_pointer(&project);
}

void project_free(Project *project)
{
    if (!project)
        return;
    settings_free(project->settings);
    g_ptr_array_unref(project->folders);
    g_free(project->root);
    g_free(project->store);
    g_free(project);
}

void project_add_folder(Project *project, const char *folder)
{
    if (!project_contains(project, folder))
        g_ptr_array_add(project->folders, g_strdup(folder));
}

bool project_contains(const Project *project, const char *path)
{
    EACH_POINTER (const char, folder, project->folders)
        if (path_inside(folder, path))
            return true;
    return false;
}

bool project_owns_module(Project *project, const char *path)
{
    static const char *const markers[] = {"CMakeCache.txt", "build.ninja", "config.status"};
    for (size_t i = 0; i < G_N_ELEMENTS(markers) && !project_contains(project, path); i++) {
        g_autofree char *folder = path_find_upwards(path, markers[i]);
        if (folder)
            project_add_folder(project, folder);
    }
    return project_contains(project, path);
}

const char *project_relative(const Project *project, const char *path)
{
    const char *rest = path_inside(project->root, path);
    if (rest)
        return *rest ? rest : ".";
    if (project->folders->len == 1 || !project_contains(project, path))
        return path;
    g_autoptr(GString) relative = g_string_new(NULL);
    g_autofree char *above = g_strdup(project->root);
    while (!(rest = path_inside(*above ? above : "/", path))) {
        *strrchr(above, '/') = '\0';
        g_string_append(relative, relative->len ? "/.." : "..");
    }
    return g_intern_string(g_string_append(g_string_append(relative, *rest ? "/" : ""), rest)->str);
}

char *project_absolute(const Project *project, const char *stored)
{
    if (g_path_is_absolute(stored))
        return g_strdup(stored);
    if (path_inside("..", stored))
        return g_canonicalize_filename(stored, project->root);
    return g_str_equal(stored, ".") ? g_strdup(project->root) : g_build_filename(project->root, stored, NULL);
}

static bool is_dump_name(const char *name)
{
    size_t length = strspn(name, "0123456789abcdef-");
    return length > 16 && g_str_equal(name + length, DUMP_SUFFIX);
}

static bool is_own_plain_file(const Project *project, const char *path)
{
    const char *name = path_base_name(path);
    if (g_str_has_prefix(path, project->store)) {
        const char *suffix = path + strlen(project->store);
        if (!*suffix || word_in(suffix, "-journal .damaged"))
            return true;
    }
    g_autofree char *text = g_str_equal(name, ".gitignore") ? text_file_load(path) : NULL;
    return is_dump_name(name) || (text && g_str_has_prefix(text, IGNORE_FILE_HEAD));
}

bool project_is_own_file(const Project *project, const char *path)
{
    g_autofree char *marker = g_build_filename(path, ".gitignore", NULL);
    if (!is_own_plain_file(project, marker))
        return is_own_plain_file(project, path);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        if (!is_own_plain_file(project, entry))
            return false;
    }
    return true;
}
