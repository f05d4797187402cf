#include "core/verify/causes.h"

#include <stddef.h>

static const CauseWords words[] = {
    [DUMP__CAUSE__STATIC_PROGRAM] = {"a static program", "Link it dynamically, at least for the tests."},
    [DUMP__CAUSE__FOREIGN_PROGRAM] = {"a program that is not for x86-64 glibc",
                                      "Use an x86-64 glibc build of it."},
    [DUMP__CAUSE__SET_ID_PROGRAM] = {"a set-id program", "Run the test without it, as the user that it needs."},
    [DUMP__CAUSE__UNRECORDED_CHILD] = {"a child that left no dump",
                                       "Let every user that the test runs as read librec.so and write the "
                                       "dumps folder, and check its free space."},
    [DUMP__CAUSE__GO_PROGRAM] =
        {"Go code", "Move the steps that use it into tests of their own, so that only those always run."},
    [DUMP__CAUSE__HIDDEN_SYSTEM_CALL] =
        {"a system call that cannot be hooked",
         "Give its assembly a function symbol or unwind rules, or make the call through libc."},
    [DUMP__CAUSE__NO_PLAN] = {"a module without a plan",
                              "Set REC_CACHE to a folder with free space that only you can write, and keep "
                              "lib/reckon beside librec.so."},
    [DUMP__CAUSE__UNWRITABLE_CODE] =
        {"code that cannot be patched",
         "Lift the ban on writable code (SELinux execmem, systemd's MemoryDenyWriteExecute) for the tests."},
    [DUMP__CAUSE__IO_URING] =
        {"io_uring", "Switch the program to plain system calls in tests that are not about io_uring."},
    [DUMP__CAUSE__SECCOMP] = {"a seccomp sandbox", "Turn the sandbox off in tests that are not about it."},
    [DUMP__CAUSE__NAMESPACE] = {"a namespace, mount or chroot",
                                "Enter it first, and start the recording inside."},
    [DUMP__CAUSE__SECOND_LIBC] = {"a second libc (dlmopen)",
                                  "Use dlopen in tests that are not about namespaces."},
    [DUMP__CAUSE__DEBUGGER] = {"a debugger or tracer", "Record without it, or start it outside the recording."},
    [DUMP__CAUSE__OUTSIDE_PEER] = {"a peer outside the run",
                                   "Start the server from the test, or earlier in the recorded command."},
    [DUMP__CAUSE__DEVICE] = {"a device or named pipe",
                             "If the verdict cannot depend on it, list it under [ignore] paths in reckon.ini."},
    [DUMP__CAUSE__STANDARD_INPUT] = {"the runner's standard input",
                                     "Start the tests with </dev/null, or feed the test from a file."},
    [DUMP__CAUSE__SECRET_VARIABLE] = {"a secret variable",
                                      "Unset it for the tests or, if its value cannot matter, list it under "
                                      "[ignore] variables in reckon.ini."},
    [DUMP__CAUSE__UNKNOWN_PATH] =
        {"a path that cannot be followed",
         "Mount /proc. Have the test copy, and not move, folders that it did not make."},
    [DUMP__CAUSE__DAMAGED_DUMP] = {"a cut-off or damaged dump",
                                   "Check the free space in the dumps folder, and record again."},
    [DUMP__CAUSE__CHANGED_INPUT] =
        {"an input that changed after it was read",
         "Run analyze before you edit or rebuild. If a test changes its own input, have it work on a copy."},
    [DUMP__CAUSE__NO_VERDICT] = {"no verdict from the runner",
                                 "Let the run finish, and run analyze before the next one."},
    [DUMP__CAUSE__WAS_SKIPPED] = {"a run that left it to another lane, or skipped it by a trace that is gone",
                                  "Run it again."},
};

CauseWords cause_words(Dump__Cause cause)
{
    size_t index = (size_t)cause;
    return index && index < sizeof words / sizeof *words ? words[index] : words[DUMP__CAUSE__DAMAGED_DUMP];
}
