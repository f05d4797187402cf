/* What every hook calls, just before the program's own system call or function goes ahead. */
#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

#include "recorder/preload/ask.h"
#include "recorder/preload/company.h"
#include "recorder/preload/cut.h"
#include "recorder/preload/dump.h"
#include "recorder/preload/exec.h"
#include "recorder/preload/files.h"
#include "recorder/preload/leftovers.h"
#include "recorder/preload/marks.h"
#include "recorder/preload/modules.h"
#include "recorder/preload/patch.h"
#include "recorder/preload/run.h"
#include "recorder/preload/sockets.h"
#include "schemas/observed_calls.h"

void observe(Registers *registers);

enum { NEW_VIEW = CLONE_NEWNS | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET, RENAME_SWAPS = 2 };

/* A sandbox may kill the process for a system call of ours. */
static bool silenced;

static void go_blind(Dump__Cause cause)
{
    event_blind(cause, NULL);
    if (cause == DUMP__CAUSE__SECCOMP || cause == DUMP__CAUSE__NAMESPACE || cause == DUMP__CAUSE__DEBUGGER)
        exec_stop_following();
    if (cause == DUMP__CAUSE__SECCOMP) {
        patch_stop_retiring();
        cut_stop();
        silenced = true;
    }
}

/*
 * Landlock only refuses to open files, so the dump that is mapped goes on. If it has to grow it will show as
 * cut off. A child could not load the recorder, and a cut could not list the threads.
 */
static void enter_landlock(void)
{
    enum { SPARE_ROOM = 8 * PAGE };
    dump_make_room(SPARE_ROOM);
    exec_stop_following();
    cut_stop();
}

static unsigned access_of_open(long flags)
{
    unsigned access = flags & O_NOFOLLOW || (flags & O_CREAT && flags & O_EXCL) ? DUMP__ACCESS__NOFOLLOW : 0;
    if (flags & (O_PATH | O_DIRECTORY))
        return access | (flags & O_PATH ? DUMP__ACCESS__SIZE : 0);
    access |= (flags & O_ACCMODE) != O_WRONLY ? DUMP__ACCESS__READ : 0;
    access |= (flags & O_ACCMODE) != O_RDONLY ? DUMP__ACCESS__WRITE : 0;
    return access | (flags & O_CREAT ? DUMP__ACCESS__CREATE : 0) |
           (flags & O_TRUNC ? DUMP__ACCESS__REPLACE : 0);
}

/* `arguments[0]` is 0, for the arguments that a call does not have. */
static void observe_path(const ObservedCall *call, const long *arguments, bool by_loader)
{
    int folder = call->folder ? (int)arguments[call->folder] : AT_FDCWD;
    const char *path = (const char *)arguments[call->path];
    long extra = arguments[call->extra];
    unsigned loader = by_loader ? DUMP__ACCESS__LOADER : 0;
    /* fstat() is newfstatat() with an empty path, and tells nothing that the open did not. */
    if (!system_can_read(path, 1) || !*path)
        return;

    if (call->kind == CALL_OPEN_HOW && system_can_read((const void *)extra, sizeof extra)) {
        files_note(folder, path, access_of_open(*(const long *)extra), NULL);
    } else if (call->kind == CALL_OPEN) {
        files_note(folder, path, access_of_open(extra) | loader, NULL);
    } else if (call->kind == CALL_SYMLINK && system_can_read_text((const char *)extra)) {
        files_note(folder, path, MAKES_NAME, (const char *)extra);
    } else if (call->kind == CALL_RENAME || call->kind == CALL_LINK) {
        int new_folder = call->folder ? (int)arguments[call->path + 1] : AT_FDCWD;
        const char *new_path = (const char *)arguments[call->path + (call->folder ? 2 : 1)];
        bool moves = call->kind == CALL_RENAME;
        files_note(folder, path, DUMP__ACCESS__READ | (moves ? REMOVES_NAME : ON_LINK), NULL);
        if (extra & RENAME_SWAPS)
            files_note(new_folder, new_path, DUMP__ACCESS__READ | REMOVES_NAME, NULL);
        files_note(new_folder, new_path, MAKES_NAME | (moves ? REWRITES : 0), NULL);
    } else if (call->kind == CALL_PATH || call->kind == CALL_CHANGE_DIRECTORY) {
        files_note(folder, path, call->value | loader | (extra & AT_SYMLINK_NOFOLLOW ? ON_LINK : 0), NULL);
    }
}

static void observe_clone(const ObservedCall *call, const long *arguments)
{
    const long *details = (const long *)arguments[call->path];
    long flags = details && system_can_read(details, sizeof *details) ? *details : arguments[call->extra];
    if (flags & NEW_VIEW)
        go_blind(DUMP__CAUSE__NAMESPACE);
    company_expect(flags & CLONE_THREAD);
    if (!(flags & CLONE_THREAD))
        files_forget();
}

static void observe_exit(long status)
{
    if ((uint64_t)SYS(SYS_getpid) != run.pid)
        return;
    modules_seal();
    event_write(&(Event){.kind = DUMP__KIND__EXIT, .number = status & 0xff, .detail = cut_take_signs()});
}

static void observe_system_call(long number, const long *arguments, bool by_loader)
{
    const ObservedCall *call =
        &observed_calls[(uint32_t)number < OBSERVED_CALL_LIMIT ? (uint32_t)number : SYS_getpid];
    switch ((CallKind)call->kind) {
    case CALL_IGNORED:
        break;
    case CALL_READ:
        if (!(int)arguments[call->extra])
            files_note_input();
        break;
    case CALL_LIST:
        files_note((int)arguments[1], "", DUMP__ACCESS__LIST, NULL);
        break;
    case CALL_CHANGE_DIRECTORY:
        observe_path(call, arguments, by_loader);
        leftovers_expect_directory();
        files_forget();
        break;
    case CALL_EXEC:
        exec_observe((Exec){call->folder ? (int)arguments[call->folder] : AT_FDCWD, (int)arguments[call->extra],
                            (const char *)arguments[call->path], (char *const *)arguments[call->path + 1],
                            (char *const *)arguments[call->path + 2]});
        break;
    case CALL_EXIT:
        observe_exit(arguments[1]);
        break;
    case CALL_CLONE:
        observe_clone(call, arguments);
        break;
    case CALL_BIND:
    case CALL_CONNECT:
        sockets_note(call->kind == CALL_BIND ? DUMP__KIND__SERVE : DUMP__KIND__CONNECT,
                     (const void *)arguments[call->extra], (socklen_t)arguments[call->extra + 1]);
        break;
    case CALL_OWN_ADDRESS:
        sockets_note_own((int)arguments[1]);
        break;
    case CALL_SEND_MESSAGE:
        sockets_note_messages((const struct mmsghdr *)arguments[2],
                              call->extra ? (unsigned)arguments[call->extra] : 1);
        break;
    case CALL_SHARED_KEY:
        if ((int)arguments[1])
            event_blind(DUMP__CAUSE__OUTSIDE_PEER, "a System V IPC key");
        break;
    case CALL_MPROTECT:
        if (arguments[3] & PROT_WRITE && modules_have_probes_in((uintptr_t)arguments[1], (size_t)arguments[2]))
            patch_stop_retiring();
        break;
    case CALL_PRCTL:
        if ((int)arguments[1] == PR_SET_SECCOMP)
            go_blind(DUMP__CAUSE__SECCOMP);
        break;
    case CALL_PTRACE:
        /* LeakSanitizer uses PTRACE_ATTACH, on its own threads. */
        if (arguments[1] == PTRACE_TRACEME || arguments[1] == PTRACE_SEIZE)
            go_blind(DUMP__CAUSE__DEBUGGER);
        break;
    case CALL_LANDLOCK:
        enter_landlock();
        break;
    case CALL_BLIND:
        go_blind((Dump__Cause)call->value);
        break;
    default:
        observe_path(call, arguments, by_loader);
    }
}

void observe(Registers *r)
{
    if (silenced)
        return;
    const HookData *hook = (const HookData *)(const void *)(r->stub - HOOK_CALL_END + HOOK_DATA);
    switch ((HookKind)hook->kind) {
    case HOOK_SYSTEM_CALL:
    case HOOK_LOADER_SYSTEM_CALL:
        observe_system_call(r->rax, (const long[]){0, r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9},
                            hook->kind == HOOK_LOADER_SYSTEM_CALL);
        if (r->rax == SYS_openat)
            r->rsi = (long)ask_at_open((int)r->rdi, (const char *)r->rsi);
        break;
    case HOOK_CANCELLABLE_CALL:
    case HOOK_CANCELLABLE_JUMP: {
        const long *stack = r->stack + (hook->kind == HOOK_CANCELLABLE_JUMP);
        observe_system_call(r->rsi, (const long[]){0, r->rdx, r->rcx, r->r8, r->r9, stack[0], stack[1]}, false);
        if (r->rsi == SYS_openat)
            r->rcx = (long)ask_at_open((int)r->rdx, (const char *)r->rcx);
        break;
    }
    case HOOK_GETENV:
        if (r->rdi)
            files_note_name(DUMP__KIND__VARIABLE, (const char *)r->rdi);
        break;
    case HOOK_DLSYM:
        if (r->rsi)
            files_note_name(DUMP__KIND__SYMBOL, (const char *)r->rsi);
        break;
    case HOOK_DLMOPEN:
        if (r->rdi)
            go_blind(DUMP__CAUSE__SECOND_LIBC);
        break;
    case HOOK_ASSERTION:
        event_write(&(Event){.kind = DUMP__KIND__ASSERTION});
        break;
    case HOOK_MARK:
        marks_observe(hook, r);
        break;
    case HOOK_MODULES_CHANGED:
        modules_update();
        break;
    }
}
