/*
 * planner MODULE ROOT PLAN: makes sure that PLAN holds the plan for MODULE. The preload starts it.
 * The plan is made once for each content, however many ask at a time, and PLAN is a hard link to that.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/cache.h"
#include "core/base/digest.h"
#include "core/base/project.h"
#include "recorder/planner/plan.h"
#include "schemas/dump_format.h"
#include "schemas/plan_format.h"

/* NULL unless the module is the project's. Bad settings are for analyze to report, and count as none. */
static Project *project_of(const char *module, const char *root)
{
    g_autoptr(Project) project = *root ? project_open(root, NULL, NULL, NULL) : NULL;
    if (*root && !project)
        return project_open(root, NULL, "/dev/null", NULL);
    g_autofree char *real = realpath(module, NULL);
    return project && real && project_owns_module(project, real) ? g_steal_pointer(&project) : NULL;
}

static uint64_t identity_of(const char *path)
{
    struct stat status;
    return stat(path, &status) ? 0 : file_identity(&status);
}

static bool make_once(const char *module, const Settings *settings, const char *shared, GError **error)
{
    /* The kernel lets go of the lock however this process ends. */
    g_autofree char *lock_path = g_strconcat(shared, ".lock", NULL);
    int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    bool done = plan_is_sound(shared);
    if (!done) {
        g_autoptr(GByteArray) plan = plan_make(module, settings, error);
        done = plan && g_file_set_contents_full(
                           shared, (const char *)plan->data, plan->len,
                           G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error);
        g_autofree char *cache = g_path_get_dirname(shared);
        if (done)
            cache_keep_bounded(cache, plan->len);
    }
    unlink(lock_path);
    close(lock);
    return done;
}

static bool provide(const char *module, const char *root, const char *plan, GError **error)
{
    g_autoptr(Project) project = project_of(module, root);
    const Settings *settings = project ? project->settings : NULL;
    uint64_t identity = identity_of(module);
    Digest key = digest_mix(digest_file(module), (Digest){identity_of("/proc/self/exe"),
                                                          settings ? settings_hash_cases(settings).low : 0});
    g_autofree char *cache = g_path_get_dirname(plan);
    g_autofree char *shared = g_strdup_printf("%s/%016lx%016lx" PLAN_SUFFIX, cache, key.high, key.low);
    g_autofree char *temporary = g_strdup_printf("%s.%d", plan, getpid());
    if (!make_once(module, settings, shared, error))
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
