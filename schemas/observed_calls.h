/* The system calls that the planner hooks, and what the preload notes for each. */
#ifndef SCHEMAS_OBSERVED_CALLS_H
#define SCHEMAS_OBSERVED_CALLS_H

#include <stdint.h>
#include <sys/syscall.h>

#include "schemas/dump.pb-c.h"

typedef enum {
    CALL_IGNORED,
    CALL_PATH, /* `value` is the access; `extra` holds AT_ flags */
    CALL_OPEN, /* `extra` holds O_ flags */
    CALL_OPEN_HOW,
    CALL_RENAME, /* the new name follows the old one */
    CALL_LINK,
    CALL_SYMLINK,
    CALL_LIST,
    CALL_CHANGE_DIRECTORY,
    CALL_EXEC,
    CALL_EXIT,
    CALL_CLONE,
    CALL_READ, /* `extra` is the descriptor */
    CALL_BIND,
    CALL_OWN_ADDRESS,
    CALL_CONNECT, /* `extra` is the address, and its length follows */
    CALL_SEND_MESSAGE,
    CALL_SHARED_KEY,
    CALL_MPROTECT,
    CALL_PRCTL,
    CALL_PTRACE,
    CALL_LANDLOCK,
    CALL_BLIND /* `value` is the cause */
} CallKind;

/* Arguments are numbered from 1; 0 means that the call has no such argument. */
typedef struct {
    uint8_t kind, folder, path, extra;
    uint16_t value;
} ObservedCall;

/* Newer than the oldest kernel headers that reckon builds with. */
enum {
    NR_OPENAT2 = 437,
    NR_FACCESSAT2 = 439,
    NR_LANDLOCK_RESTRICT_SELF = 446,
    NR_FCHMODAT2 = 452,
    OBSERVED_CALL_LIMIT
};

enum {
    ON_LINK = DUMP__ACCESS__NOFOLLOW,
    MAKES_NAME = DUMP__ACCESS__CREATE | ON_LINK,
    REMOVES_NAME = DUMP__ACCESS__REMOVE | ON_LINK,
    REWRITES = DUMP__ACCESS__WRITE | DUMP__ACCESS__CREATE | DUMP__ACCESS__REPLACE
};

static const ObservedCall observed_calls[OBSERVED_CALL_LIMIT] = {
    [SYS_open] = {CALL_OPEN, 0, 1, 2, 0},
    [SYS_openat] = {CALL_OPEN, 1, 2, 3, 0},
    [NR_OPENAT2] = {CALL_OPEN_HOW, 1, 2, 3, 0},
    [SYS_creat] = {CALL_PATH, 0, 1, 0, REWRITES},
    [SYS_stat] = {CALL_PATH, 0, 1, 0, DUMP__ACCESS__SIZE},
    [SYS_lstat] = {CALL_PATH, 0, 1, 0, DUMP__ACCESS__SIZE | ON_LINK},
    [SYS_newfstatat] = {CALL_PATH, 1, 2, 4, DUMP__ACCESS__SIZE},
    [SYS_statx] = {CALL_PATH, 1, 2, 3, DUMP__ACCESS__SIZE},
    [SYS_access] = {CALL_PATH, 0, 1, 0, 0},
    [SYS_faccessat] = {CALL_PATH, 1, 2, 0, 0},
    [NR_FACCESSAT2] = {CALL_PATH, 1, 2, 4, 0},
    [SYS_statfs] = {CALL_PATH, 0, 1, 0, 0},
    [SYS_getxattr] = {CALL_PATH, 0, 1, 0, 0},
    [SYS_lgetxattr] = {CALL_PATH, 0, 1, 0, ON_LINK},
    [SYS_listxattr] = {CALL_PATH, 0, 1, 0, 0},
    [SYS_llistxattr] = {CALL_PATH, 0, 1, 0, ON_LINK},
    [SYS_inotify_add_watch] = {CALL_PATH, 0, 2, 0, 0},
    [SYS_readlink] = {CALL_PATH, 0, 1, 0, ON_LINK},
    [SYS_readlinkat] = {CALL_PATH, 1, 2, 0, ON_LINK},
    [SYS_truncate] = {CALL_PATH, 0, 1, 0, DUMP__ACCESS__WRITE},
    [SYS_chmod] = {CALL_PATH, 0, 1, 0, 0},
    [SYS_fchmodat] = {CALL_PATH, 1, 2, 0, 0},
    [NR_FCHMODAT2] = {CALL_PATH, 1, 2, 4, 0},
    [SYS_chown] = {CALL_PATH, 0, 1, 0, 0},
    [SYS_lchown] = {CALL_PATH, 0, 1, 0, ON_LINK},
    [SYS_fchownat] = {CALL_PATH, 1, 2, 5, 0},
    [SYS_utime] = {CALL_PATH, 0, 1, 0, 0},
    [SYS_utimes] = {CALL_PATH, 0, 1, 0, 0},
    [SYS_futimesat] = {CALL_PATH, 1, 2, 0, 0},
    [SYS_utimensat] = {CALL_PATH, 1, 2, 4, 0},
    [SYS_mkdir] = {CALL_PATH, 0, 1, 0, MAKES_NAME},
    [SYS_mkdirat] = {CALL_PATH, 1, 2, 0, MAKES_NAME},
    [SYS_mknod] = {CALL_PATH, 0, 1, 0, MAKES_NAME},
    [SYS_mknodat] = {CALL_PATH, 1, 2, 0, MAKES_NAME},
    [SYS_unlink] = {CALL_PATH, 0, 1, 0, REMOVES_NAME},
    [SYS_unlinkat] = {CALL_PATH, 1, 2, 0, REMOVES_NAME},
    [SYS_rmdir] = {CALL_PATH, 0, 1, 0, REMOVES_NAME},
    [SYS_rename] = {CALL_RENAME, 0, 1, 0, 0},
    [SYS_renameat] = {CALL_RENAME, 1, 2, 0, 0},
    [SYS_renameat2] = {CALL_RENAME, 1, 2, 5, 0},
    [SYS_link] = {CALL_LINK, 0, 1, 0, 0},
    [SYS_linkat] = {CALL_LINK, 1, 2, 0, 0},
    [SYS_symlink] = {CALL_SYMLINK, 0, 2, 1, 0},
    [SYS_symlinkat] = {CALL_SYMLINK, 2, 3, 1, 0},
    [SYS_getdents] = {CALL_LIST, 1, 0, 0, 0},
    [SYS_getdents64] = {CALL_LIST, 1, 0, 0, 0},
    [SYS_chdir] = {CALL_CHANGE_DIRECTORY, 0, 1, 0, 0},
    [SYS_fchdir] = {CALL_CHANGE_DIRECTORY, 0, 0, 0, 0},
    [SYS_execve] = {CALL_EXEC, 0, 1, 0, 0},
    [SYS_execveat] = {CALL_EXEC, 1, 2, 5, 0},
    [SYS_exit_group] = {CALL_EXIT, 0, 0, 0, 0},
    [SYS_fork] = {CALL_CLONE, 0, 0, 0, 0},
    [SYS_vfork] = {CALL_CLONE, 0, 0, 0, 0},
    [SYS_clone] = {CALL_CLONE, 0, 0, 1, 0},
    [SYS_clone3] = {CALL_CLONE, 0, 1, 0, 0},
    [SYS_read] = {CALL_READ, 0, 0, 1, 0},
    [SYS_readv] = {CALL_READ, 0, 0, 1, 0},
    [SYS_pread64] = {CALL_READ, 0, 0, 1, 0},
    [SYS_splice] = {CALL_READ, 0, 0, 1, 0},
    [SYS_copy_file_range] = {CALL_READ, 0, 0, 1, 0},
    [SYS_sendfile] = {CALL_READ, 0, 0, 2, 0},
    [SYS_bind] = {CALL_BIND, 0, 0, 2, 0},
    [SYS_listen] = {CALL_OWN_ADDRESS, 0, 0, 0, 0},
    [SYS_getsockname] = {CALL_OWN_ADDRESS, 0, 0, 0, 0},
    [SYS_connect] = {CALL_CONNECT, 0, 0, 2, 0},
    [SYS_sendto] = {CALL_CONNECT, 0, 0, 5, 0},
    [SYS_sendmsg] = {CALL_SEND_MESSAGE, 0, 0, 0, 0},
    [SYS_sendmmsg] = {CALL_SEND_MESSAGE, 0, 0, 3, 0},
    [SYS_shmget] = {CALL_SHARED_KEY, 0, 0, 0, 0},
    [SYS_msgget] = {CALL_SHARED_KEY, 0, 0, 0, 0},
    [SYS_semget] = {CALL_SHARED_KEY, 0, 0, 0, 0},
    [SYS_mq_open] = {CALL_BLIND, 0, 0, 0, DUMP__CAUSE__OUTSIDE_PEER},
    [SYS_mprotect] = {CALL_MPROTECT, 0, 0, 0, 0},
    [SYS_prctl] = {CALL_PRCTL, 0, 0, 0, 0},
    [SYS_ptrace] = {CALL_PTRACE, 0, 0, 0, 0},
    [SYS_unshare] = {CALL_CLONE, 0, 0, 1, 0},
    [SYS_io_uring_setup] = {CALL_BLIND, 0, 0, 0, DUMP__CAUSE__IO_URING},
    [SYS_seccomp] = {CALL_BLIND, 0, 0, 0, DUMP__CAUSE__SECCOMP},
    [NR_LANDLOCK_RESTRICT_SELF] = {CALL_LANDLOCK, 0, 0, 0, 0},
    [SYS_chroot] = {CALL_BLIND, 0, 0, 0, DUMP__CAUSE__NAMESPACE},
    [SYS_pivot_root] = {CALL_BLIND, 0, 0, 0, DUMP__CAUSE__NAMESPACE},
    [SYS_setns] = {CALL_BLIND, 0, 0, 0, DUMP__CAUSE__NAMESPACE},
    [SYS_mount] = {CALL_BLIND, 0, 0, 0, DUMP__CAUSE__NAMESPACE},
    [SYS_move_mount] = {CALL_BLIND, 0, 0, 0, DUMP__CAUSE__NAMESPACE},
    [SYS_open_by_handle_at] = {CALL_BLIND, 0, 0, 0, DUMP__CAUSE__UNKNOWN_PATH},
};

#endif
