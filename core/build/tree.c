#include "core/build/tree.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/runner/make.h"

typedef struct {
    World *world;
    Tree *tree;
    GHashTable *tracked, *untracked; /* what git lists */
} Walk;

bool tree_is_unit(const char *path)
{
    return path_has_extension(
        path, ".c .cc .cpp .cxx .c++ .C .cppm .ixx .m .mm .s .S .asm .rs .cu .f .f90 .F .F90 .zig");
}

bool tree_is_source(const char *path)
{
    return tree_is_unit(path) ||
           path_has_extension(path, ".h .hh .hpp .hxx .h++ .H .inc .inl .ipp .tcc .tpp .def .cuh");
}

bool tree_is_object(const char *path)
{
    return path_has_extension(path, ".o .obj .lo .gch .pch");
}

bool tree_is_compiled(const char *path)
{
    if (tree_is_object(path) || path_has_extension(path, ".a .la .so .rlib .rmeta .gcda .gcno .dwo .pyc"))
        return true;
    char magic[SELFMAG];
    int file = access(path, X_OK) ? -1 : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_elf = read(file, magic, sizeof magic) == sizeof magic && !memcmp(magic, ELFMAG, SELFMAG);
    close(file);
    return is_elf;
}

static bool ask_git(Walk *walk, const char *folder)
{
    const char *const arguments[] = {"git",      "ls-files",           "-z", "-t", "--cached",
                                     "--others", "--exclude-standard", NULL};
    g_autoptr(GBytes) output = command_output(folder, arguments, NULL);
    gsize size = 0;
    const char *list = output ? g_bytes_get_data(output, &size) : NULL;
    for (gsize at = 0; at + 2 < size; at += strlen(list + at) + 1)
        g_hash_table_add(list[at] == '?' ? walk->untracked : walk->tracked,
                         g_build_filename(folder, list + at + 2, NULL));
    return size; /* a folder that git ignores whole says nothing about its files */
}

static bool is_build_state(const char *path)
{
    return strstr(path, "/CMakeFiles/") || strstr(path, "/Testing/Temporary/") || make_is_depfile(path) ||
           tree_is_compiled(path);
}

static bool is_named_by_settings(const Project *project, const char *path)
{
    const char *stored = project_relative(project, path);
    return patterns_match(project->settings->run_all_on, stored) ||
           patterns_match(project->settings->depends_paths, stored);
}

static void add_file(Walk *walk, const char *path, bool git_knows)
{
    const Project *project = walk->world->project;
    const char *name = path_base_name(path);
    if (path_has_extension(path, ".d .Po .Plo") || word_in(name, "build.make Makefile.cmake build.ninja"))
        g_ptr_array_add(walk->tree->rule_files, g_strdup(path));

    /* CMake's and ninja's record of the flags counts as a source: a change to it calls for a build. */
    bool is_source = tree_is_source(path) || word_in(name, "flags.make link.txt build.ninja") ||
                     is_named_by_settings(project, path);
    bool is_tracked = g_hash_table_contains(walk->tracked, path);
    bool is_ignored = git_knows && !is_tracked && !g_hash_table_contains(walk->untracked, path);
    if (!is_source && !is_tracked && (is_ignored || is_build_state(path)))
        return;
    if (project_is_own_file(project, path) ||
        patterns_match(project->settings->ignored_paths, project_relative(project, path)))
        return;
    set_add(walk->tree->files, path);
    if (is_ignored || (!is_tracked && strstr(path, "/CMakeFiles/")))
        set_add(walk->tree->ignored, path);
}

/* `git_knows` says whether a repository above has listed this folder's files. */
static void walk_folder(Walk *walk, const char *folder, bool git_knows, GPtrArray *pending)
{
    DIR *entries = opendir(folder);
    for (const struct dirent *entry = NULL; entries && (entry = readdir(entries));) {
        if (word_in(entry->d_name, ". .. .git .hg .svn"))
            continue;
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        unsigned type =
            entry->d_type == DT_UNKNOWN ? IFTODT(world_status(walk->world, path)->st_mode) : entry->d_type;
        if (type == DT_DIR)
            g_ptr_array_add(pending, g_steal_pointer(&path));
        else if (type == DT_REG || type == DT_LNK)
            add_file(walk, path, git_knows);
    }
    if (entries)
        closedir(entries);
}

static void walk_top_folder(Walk *walk, const char *top)
{
    bool git_knows = ask_git(walk, top);
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pending, g_strdup(top));
    EACH_POINTER (const char, folder, pending) {
        if (folder_index &&
            g_ptr_array_find_with_equal_func(walk->world->project->folders, folder, g_str_equal, NULL))
            continue;
        /* git lists a submodule, or a repository inside another, as one entry. */
        g_autofree char *with_slash = g_strconcat(folder, "/", NULL);
        if (g_hash_table_contains(walk->tracked, folder) || g_hash_table_contains(walk->untracked, with_slash))
            ask_git(walk, folder);
        walk_folder(walk, folder, git_knows, pending);
    }
}

Tree *tree_read(World *world)
{
    Tree *tree = g_new(Tree, 1);
    *tree = (Tree){table_new(NULL), table_new(NULL), g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) tracked = table_new(NULL);
    g_autoptr(GHashTable) untracked = table_new(NULL);
    Walk walk = {world, tree, tracked, untracked};
    EACH_POINTER (const char, folder, world->project->folders)
        walk_top_folder(&walk, folder);
    return tree;
}

void tree_free(Tree *tree)
{
    if (!tree)
        return;
    g_hash_table_unref(tree->files);
    g_hash_table_unref(tree->ignored);
    g_ptr_array_unref(tree->rule_files);
    g_free(tree);
}
