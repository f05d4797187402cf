#include "tools/reckon/checks/witness.h"

#include "core/base/project.h"
#include "core/base/text_file.h"
#include "schemas/dump_format.h"
#include "schemas/plan_format.h"
#include "tools/reckon/checks/stack.h"
#include "tools/reckon/common/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

/* Written apart from schemas/observed_calls.h on purpose. Arguments count from 1; a path follows its folder. */
typedef struct {
    long number;
    const char *name;
    int path, second_path;
    bool has_folder;
} Call;

#define CALL(name, ...)                                                                                        \
    {                                                                                                          \
        SYS_##name, #name, __VA_ARGS__                                                                         \
    }

static const Call calls[] = {CALL(open, 1, 0, false),
                             CALL(creat, 1, 0, false),
                             CALL(stat, 1, 0, false),
                             CALL(lstat, 1, 0, false),
                             CALL(access, 1, 0, false),
                             CALL(readlink, 1, 0, false),
                             CALL(statfs, 1, 0, false),
                             CALL(truncate, 1, 0, false),
                             CALL(chdir, 1, 0, false),
                             CALL(mkdir, 1, 0, false),
                             CALL(rmdir, 1, 0, false),
                             CALL(unlink, 1, 0, false),
                             CALL(chmod, 1, 0, false),
                             CALL(getxattr, 1, 0, false),
                             CALL(execve, 1, 0, false),
                             CALL(rename, 1, 2, false),
                             CALL(link, 1, 2, false),
                             CALL(symlink, 2, 0, false),
                             CALL(openat, 2, 0, true),
                             CALL(newfstatat, 2, 0, true),
                             CALL(statx, 2, 0, true),
                             CALL(faccessat, 2, 0, true),
                             CALL(readlinkat, 2, 0, true),
                             CALL(mkdirat, 2, 0, true),
                             CALL(unlinkat, 2, 0, true),
                             CALL(fchmodat, 2, 0, true),
                             CALL(execveat, 2, 0, true),
                             CALL(renameat, 2, 4, true),
                             CALL(renameat2, 2, 4, true),
                             CALL(linkat, 2, 4, true),
                             CALL(symlinkat, 3, 0, true),
                             {437, "openat2", 2, 0, true},
                             {439, "faccessat2", 2, 0, true},
                             /* What can make a trace incomplete. */
                             CALL(connect, 0, 0, false),
                             CALL(sendto, 0, 0, false),
                             CALL(shmget, 0, 0, false),
                             CALL(read, 0, 0, false),
                             CALL(io_uring_setup, 0, 0, false),
                             CALL(seccomp, 0, 0, false),
                             CALL(prctl, 0, 0, false),
                             CALL(unshare, 0, 0, false),
                             CALL(setns, 0, 0, false),
                             CALL(chroot, 0, 0, false),
                             CALL(mount, 0, 0, false),
                             CALL(ptrace, 0, 0, false)};

typedef struct {
    uint64_t pid, program_pid;
    bool is_loading, is_planner;
    uint64_t recorder[2]; /* its code, once it has made a call */
} Watched;

typedef struct {
    const char *recorder;
    GHashTable *threads;  /* by id: Watched */
    GHashTable *seen;     /* the set of "pid call path" */
    GHashTable *observed; /* the set of "pid path" that the recorder has looked at */
    GArray *sightings;
} Witness;

static volatile sig_atomic_t stop_signal;

static void sighting_clear(gpointer pointer)
{
    Sighting *sighting = pointer;
    g_free(sighting->path);
    g_clear_pointer(&sighting->stack, g_ptr_array_unref);
}

static uint64_t status_number(const char *status, const char *key)
{
    const char *line = status ? strstr(status, key) : NULL;
    return line ? g_ascii_strtoull(line + strlen(key), NULL, 10) : 0;
}

static Watched *watched_for(Witness *witness, pid_t thread)
{
    Watched *watched = g_hash_table_lookup(witness->threads, GINT_TO_POINTER(thread));
    if (watched)
        return watched;
    g_autofree char *path = g_strdup_printf("/proc/%d/status", thread);
    g_autofree char *status = text_file_load(path);
    uint64_t pid = status_number(status, "\nTgid:");
    const Watched *maker = g_hash_table_lookup(
        witness->threads, GSIZE_TO_POINTER(pid != (uint64_t)thread ? pid : status_number(status, "\nPPid:")));
    watched = g_new(Watched, 1);
    *watched = maker ? *maker : (Watched){.program_pid = pid};
    watched->pid = pid;
    g_hash_table_insert(witness->threads, GINT_TO_POINTER(thread), watched);
    return watched;
}

static char *read_path(pid_t thread, int folder, uint64_t address)
{
    char text[PATH_MAX] = "";
    size_t first = DUMP_PAGE - address % DUMP_PAGE; /* the next page may not be there */
    struct iovec theirs[] = {{(void *)address, MIN(first, sizeof text - 1)},
                             {(void *)(address + first), sizeof text - 1 - MIN(first, sizeof text - 1)}};
    if (process_vm_readv(thread, &(struct iovec){text, sizeof text - 1}, 1, theirs, 2, 0) <= 0 || !*text)
        return NULL;
    g_autofree char *link = folder == AT_FDCWD ? g_strdup_printf("/proc/%d/cwd", thread)
                                               : g_strdup_printf("/proc/%d/fd/%d", thread, folder);
    g_autofree char *base = *text == '/' ? g_strdup("/") : g_file_read_link(link, NULL);
    return base && *base == '/' ? g_canonicalize_filename(text, base) : NULL;
}

/* The stubs of hooks, in which a program's own call may run, are a mapping of their own. */
static bool is_recorder(const Witness *witness, Watched *watched, pid_t thread, uint64_t address)
{
    if (address >= watched->recorder[0] && address < watched->recorder[1])
        return true;
    uint64_t range[2] = {0};
    g_autofree char *file = stack_mapped_file(thread, address, range);
    if (!g_str_equal(file, witness->recorder))
        return false;
    memcpy(watched->recorder, range, sizeof range);
    watched->is_loading = false;
    return true;
}

static bool needs_stack(const Witness *witness, const Watched *watched, const Call *call, const char *path,
                        const uint64_t *arguments)
{
    g_autofree char *key = g_strdup_printf("%lu %s", watched->pid, path ? path : "");
    bool writes = call->number == SYS_openat && arguments[3] & O_ACCMODE;
    return !watched->is_loading &&
           (!path || writes || g_str_has_prefix(call->name, "exec") || path_inside("/dev", path) ||
            !g_hash_table_contains(witness->observed, key));
}

static void note(Witness *witness, pid_t thread, const Call *call, int argument, const uint64_t *arguments,
                 uint64_t address)
{
    Watched *watched = watched_for(witness, thread);
    g_autofree char *path =
        argument
            ? read_path(thread, call->has_folder ? (int)arguments[argument - 1] : AT_FDCWD, arguments[argument])
            : NULL;
    if (argument && !path)
        return;
    /* It makes each exec itself. */
    if (is_recorder(witness, watched, thread, address) && !g_str_has_prefix(call->name, "exec")) {
        g_hash_table_add(witness->observed, g_strdup_printf("%lu %s", watched->pid, path ? path : ""));
        return;
    }
    if (path && g_str_has_suffix(path, "/" PLANNER_PATH) && g_str_has_prefix(call->name, "exec"))
        watched->is_planner = true;
    if (watched->is_planner || !g_hash_table_add(witness->seen, g_strdup_printf("%lu %s %s", watched->pid,
                                                                                call->name, path ? path : "")))
        return;
    bool has_stack = needs_stack(witness, watched, call, path, arguments);
    Sighting sighting = {watched->pid,        watched->program_pid,
                         call->name,          g_steal_pointer(&path),
                         watched->is_loading, has_stack ? stack_read(thread, witness->recorder) : NULL};
    g_array_append_val(witness->sightings, sighting);
}

static void observe_call(Witness *witness, pid_t thread)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, thread, NULL, &registers) ||
        (long long)registers.rax != -ENOSYS) /* not its entry */
        return;
    const uint64_t arguments[] = {0, registers.rdi, registers.rsi, registers.rdx, registers.r10, registers.r8};
    for (const Call *call = calls; call < calls + G_N_ELEMENTS(calls); call++) {
        if (call->number != (long)registers.orig_rax || (call->number == SYS_read && registers.rdi) ||
            watched_for(witness, thread)->is_planner)
            continue;
        note(witness, thread, call, call->path, arguments, registers.rip);
        if (call->second_path)
            note(witness, thread, call, call->second_path, arguments, registers.rip);
    }
}

static void resume(Witness *witness, pid_t thread, int status)
{
    int signal = WSTOPSIG(status);
    int event = status >> 16;
    Watched *watched = watched_for(witness, thread);
    if (signal == (SIGTRAP | 0x80))
        observe_call(witness, thread);
    if (event == PTRACE_EVENT_EXEC)
        *watched = (Watched){watched->pid, watched->pid, true, watched->is_planner, {0}};
    bool is_group_stop = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    ptrace(is_group_stop ? PTRACE_LISTEN : PTRACE_SYSCALL, thread, NULL,
           (void *)(long)(event || signal & 0x80 ? 0 : signal));
}

static void ask_to_stop(int signal)
{
    stop_signal = signal;
}

static pid_t start_traced(char *const *arguments, char *const *environment)
{
    pid_t child = fork();
    if (!child) {
        launch_hide();
        raise(SIGSTOP);
        _exit(launch_exec(arguments, environment));
    }
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                   PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    if (child < 0 || waitpid(child, NULL, WUNTRACED) < 0)
        return -1;
    bool is_traced = !ptrace(PTRACE_SEIZE, child, NULL, (void *)options);
    int cause = errno;
    kill(child, is_traced ? SIGCONT : SIGKILL);
    errno = cause;
    return is_traced ? child : -1;
}

GArray *witness_watch(char *const *arguments, char *const *environment, const char *recorder, double seconds,
                      GError **error)
{
    pid_t child = start_traced(arguments, environment);
    if (child < 0) {
        error_set(error, ERROR_FAILED, "cannot trace the command: %s; in a container, allow SYS_PTRACE",
                  g_strerror(errno));
        return NULL;
    }
    const int signals[] = {SIGALRM, SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = ask_to_stop}, NULL);
    alarm(seconds > 0 ? (unsigned)MIN(seconds + 1, INT32_MAX) : 0);
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) seen = table_new(NULL);
    g_autoptr(GHashTable) observed = table_new(NULL);
    g_autoptr(GArray) sightings = g_array_new(false, false, sizeof(Sighting));
    g_array_set_clear_func(sightings, sighting_clear);
    Witness witness = {recorder, threads, seen, observed, sightings};
    int status = 0;
    for (pid_t thread = 0; !stop_signal && (thread = waitpid(-1, &status, __WALL)) > 0 &&
                           (thread != child || WIFSTOPPED(status));) {
        if (WIFSTOPPED(status))
            resume(&witness, thread, status);
        else
            g_hash_table_remove(threads, GINT_TO_POINTER(thread));
    }
    alarm(0);
    kill(-child, SIGKILL);
    if (!stop_signal)
        return g_steal_pointer(&sightings);
    error_set(error, ERROR_FAILED,
              stop_signal == SIGALRM ? "the command did not end in time; raise --timeout" : "interrupted");
    return NULL;
}
