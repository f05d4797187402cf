/*
 * planner MODULE ROOT PLAN: makes sure that PLAN holds the plan for MODULE. The preload starts it.
 * The plan is made once for each content, however many ask at a time, and PLAN is a hard link to that.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/digest.h"
#include "core/base/project.h"
#include "recorder/planner/plan.h"
#include "schemas/dump_format.h"
#include "schemas/plan_format.h"

enum { CACHE_LIMIT = 1 << 30, CACHE_FILE_LIMIT = 20000, PRUNE_ONE_IN = 32, LARGE_PLAN = 1 << 22 };

typedef struct {
    uint64_t used, size;
    char *path;
} CachedFile;

/* Removes the plans used longest ago. One that is needed again is made again. */
static void prune(const char *cache)
{
    g_autoptr(GDir) folder = g_dir_open(cache, 0, NULL);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(CachedFile));
    uint64_t total = 0;
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(cache, name, NULL);
        struct stat status;
        if (!strstr(name, PLAN_SUFFIX) || lstat(path, &status))
            continue;
        CachedFile file = {nanoseconds(status.st_atim), (uint64_t)status.st_size / status.st_nlink,
                           g_steal_pointer(&path)};
        total += file.size;
        g_array_append_val(files, file);
    }
    g_array_sort(files, compare_leading_numbers);
    guint count = files->len;
    EACH (CachedFile, file, files) {
        if ((total > CACHE_LIMIT || count-- > CACHE_FILE_LIMIT) && !unlink(file->path))
            total -= file->size;
        g_free(file->path);
    }
}

static bool wants_probes(const char *module, const char *root)
{
    if (!*root)
        return false;
    g_autoptr(Project) project = project_open(root, NULL, NULL, NULL);
    g_autofree char *real = realpath(module, NULL);
    return !project || (real && project_owns_module(project, real));
}

static uint64_t identity_of(const char *path)
{
    struct stat status;
    return stat(path, &status) ? 0 : file_identity(&status);
}

static bool make_once(const char *module, bool with_probes, const char *shared, GError **error)
{
    /* The kernel lets go of the lock however this process ends. */
    g_autofree char *lock_path = g_strconcat(shared, ".lock", NULL);
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    bool done = plan_is_sound(shared);
    if (!done) {
        g_autoptr(GByteArray) plan = plan_make(module, with_probes, error);
        done = plan && g_file_set_contents_full(
                           shared, (const char *)plan->data, plan->len,
                           G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error);
        g_autofree char *cache = g_path_get_dirname(shared);
        if (done && (plan->len > LARGE_PLAN || !g_random_int_range(0, PRUNE_ONE_IN)))
            prune(cache);
    }
    unlink(lock_path);
    close(lock);
    return done;
}

static bool provide(const char *module, const char *root, const char *plan, GError **error)
{
    bool with_probes = wants_probes(module, root);
    uint64_t identity = identity_of(module);
    Digest key = digest_mix(digest_file(module), (Digest){identity_of("/proc/self/exe"), with_probes});
    g_autofree char *cache = g_path_get_dirname(plan);
    g_autofree char *shared = g_strdup_printf("%s/%016lx%016lx" PLAN_SUFFIX, cache, key.high, key.low);
    g_autofree char *temporary = g_strdup_printf("%s.%d", plan, getpid());
    if (!make_once(module, with_probes, shared, error))
        return false;
    if (identity != identity_of(module)) {
        unlink(shared);
        return error_set(error, ERROR_FAILED, "%s changed while it was being read", module);
    }
    bool linked = (!link(shared, temporary) || !rename(shared, temporary)) && !rename(temporary, plan);
    if (!linked)
        error_set(error, ERROR_FAILED, "cannot write %s: %s", plan, g_strerror(errno));
    unlink(temporary);
    return linked;
}

int main(int count, char **arguments)
{
    g_autoptr(GError) error = NULL;
    if (count != 4) {
        g_printerr("usage: planner MODULE ROOT PLAN\n");
        return 2;
    }
    umask(077);
    if (provide(arguments[1], arguments[2], arguments[3], &error))
        return 0;
    g_printerr("planner: %s\n", error->message);
    return 1;
}
