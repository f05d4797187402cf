#include "tools/reckon/checks/bare_root.h"

#include "core/build/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_file(const char *from, const char *to, const struct stat *status)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return true; /* no test can read it either */
    int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->st_mode & 0777);
    ssize_t count = target < 0 ? -1 : 1;
    while (count > 0)
        count = sendfile(target, source, NULL, 1 << 30);
    bool is_copied = !count && !futimens(target, (struct timespec[]){status->st_atim, status->st_mtim});
    close(source);
    return !close(target) && is_copied;
}

static bool copy_entry(const char *from, const char *to, GPtrArray *folders)
{
    struct stat status;
    if (lstat(from, &status))
        return true;
    if (S_ISDIR(status.st_mode)) {
        g_ptr_array_add(folders, g_strdup(from));
        return !mkdir(to, 0700);
    }
    g_autofree char *target = g_file_read_link(from, NULL);
    if (target)
        return !symlink(target, to);
    return !S_ISREG(status.st_mode) || tree_is_object(from) || copy_file(from, to, &status);
}

bool bare_root_make(const Project *project, GHashTable *sources, const char *copy, GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    if (!copy_entry(project->root, copy, folders))
        return error_set(error, ERROR_FAILED, "cannot make %s: %s", copy, g_strerror(errno));
    EACH_POINTER (const char, folder, folders) {
        g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
        for (const char *name = NULL; entries && (name = g_dir_read_name(entries));) {
            g_autofree char *from = g_build_filename(folder, name, NULL);
            g_autofree char *to = g_build_filename(copy, path_inside(project->root, from), NULL);
            if (!g_str_equal(name, ".git") && !g_hash_table_contains(sources, from) &&
                !path_inside(from, copy) && !copy_entry(from, to, folders))
                return error_set(error, ERROR_FAILED,
                                 "cannot copy %s to %s: %s; set TMPDIR to a folder with more room", from, to,
                                 g_strerror(errno));
        }
    }
    return true;
}
