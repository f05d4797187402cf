#include "recorder/preload/plans.h"

#include <signal.h>
#include <sys/wait.h>

#include "recorder/preload/run.h"
#include "schemas/dump_format.h"

enum { NR_CLOSE_RANGE = 436, DESCRIPTORS_TO_TRY = 1024 };

static void add_planner_path(Text *path)
{
    text_add_bytes(path, run.library, (size_t)(text_base_name(run.library) - run.library));
    text_add(path, PLANNER_PATH);
}

static uint64_t planner_identity(void)
{
    static uint64_t identity;
    struct stat status = {0};
    if (identity)
        return identity;
    TEXT(path);
    add_planner_path(&path);
    SYS(SYS_stat, path.bytes, &status);
    identity = file_identity(&status);
    return identity;
}

/* Whether a module gets probes depends on the root, except for the system's own. */
static const char *root_that_matters(const char *path)
{
    bool is_system = text_after(path, "/usr/") || text_after(path, "/lib/") || text_after(path, "/lib64/");
    return is_system && (!text_after(path, run.root) || text_equal(run.root, "/")) ? "" : run.root;
}

/* The settings may name case functions. */
static uint64_t settings_identity(const char *root)
{
    struct stat status = {0};
    TEXT(path);
    text_add(&path, root);
    text_add(&path, "/" SETTINGS_FILE);
    return *root && !SYS(SYS_stat, path.bytes, &status) ? file_identity(&status) : 0;
}

static Plan map_plan(const char *path)
{
    Plan plan = {0};
    struct stat status = {0};
    long file = SYS(SYS_open, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return plan;
    bool is_private = !SYS(SYS_fstat, file, &status) && status.st_uid == SYS(SYS_geteuid) &&
                      !(status.st_mode & (S_IWGRP | S_IWOTH));
    plan.size = (size_t)status.st_size;
    if (is_private && plan.size >= sizeof *plan.header)
        plan.header = system_map(NULL, plan.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    SYS(SYS_close, file);
    if (plan.header &&
        plan.header->checksum != XXH64(&plan.header->layout, plan.size - sizeof plan.header->checksum, 0)) {
        plan_release(plan);
        plan.header = NULL;
    }
    return plan;
}

__attribute__((noreturn)) static void become_planner(const char *const *arguments)
{
    const char *const no_variables[] = {NULL};
    /* Holding the program's pipes open would delay their readers. */
    if (SYS(NR_CLOSE_RANGE, 0, ~0U, 0))
        for (int descriptor = 0; descriptor < DESCRIPTORS_TO_TRY; descriptor++)
            SYS(SYS_close, descriptor);
    for (int descriptor = 0; descriptor < 3; descriptor++)
        SYS(SYS_open, "/dev/null", O_RDWR);
    SYS(SYS_execve, arguments[0], arguments, no_variables);
    for (;;)
        SYS(SYS_exit_group, 1);
}

/* An exec would make our child raise SIGCHLD when it ends, so the planner is a grandchild. */
__attribute__((noreturn)) static void wait_for_planner(const char *const *arguments)
{
    long planner = SYS(SYS_clone, SIGCHLD);
    if (!planner)
        become_planner(arguments);
    if (planner > 0)
        SYS(SYS_wait4, planner, NULL, 0, NULL);
    for (;;)
        SYS(SYS_exit_group, 0);
}

static void run_planner(long thread, const void *arguments)
{
    (void)thread;
    /* The program's handlers must not run in the clone. */
    uint64_t all = UINT64_MAX;
    uint64_t old_mask = 0;
    SYS(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old_mask, sizeof all);
    long child = SYS(SYS_clone, 0);
    if (!child)
        wait_for_planner(arguments);
    if (child > 0)
        SYS(SYS_wait4, child, NULL, __WCLONE, NULL);
    SYS(SYS_rt_sigprocmask, SIG_SETMASK, &old_mask, NULL, sizeof all);
}

Plan plan_get(const char *path, const struct stat *status)
{
    const char *root = root_that_matters(path);
    TEXT(name);
    text_add(&name, run.cache);
    text_add(&name, "/");
    text_add_number(&name, file_identity(status), 16);
    text_add(&name, "-");
    text_add_number(&name, XXH64(root, strlen(root), planner_identity() ^ settings_identity(root)), 16);
    text_add(&name, PLAN_SUFFIX);
    if (!*run.cache || name.broken)
        return (Plan){0};

    Plan plan = map_plan(name.bytes);
    if (plan.header)
        return plan;
    TEXT(planner);
    add_planner_path(&planner);
    system_call_unwatched(run_planner, (const char *[]){planner.bytes, path, root, name.bytes, NULL});
    return map_plan(name.bytes);
}

void plan_release(Plan plan)
{
    SYS(SYS_munmap, plan.header, plan.size);
}
