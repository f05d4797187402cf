#include "recorder/preload/trials.h"

#include "recorder/preload/run.h"
#include "recorder/preload/system.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static const Mutation *mutation;

static void put_byte(uint8_t *byte, uint8_t value)
{
    if (!SYS(SYS_mprotect, (uintptr_t)byte & -PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC))
        *byte = value;
}

void trials_mutate(uint64_t identity, uintptr_t bias)
{
    if (!mutation || mutation->identity != identity)
        return;
    /* A probe would run its own copy of the first instructions. */
    for (size_t i = 0; mutation->entry && i < sizeof mutation->entry_bytes; i++)
        put_byte((uint8_t *)(bias + mutation->entry + i), mutation->entry_bytes[i]);
    for (size_t i = 0; i < COUNT(mutation->addresses) && mutation->addresses[i]; i++) {
        uint8_t *byte = (uint8_t *)(bias + mutation->addresses[i]);
        put_byte(byte, mutation->flip ? *byte ^ mutation->flip : MUTATION_TRAP);
    }
}

void trials_begin(const Mutation *wanted)
{
    mutation = wanted;
    struct rlimit limit = {wanted->seconds, wanted->seconds};
    SYS(SYS_setrlimit, RLIMIT_CPU, &limit);
    SYS(SYS_alarm, 2 * wanted->seconds);
}

static void write_file(const char *path, const char *text)
{
    long file = SYS(SYS_open, path, O_WRONLY | O_CLOEXEC);
    SYS(SYS_write, file, text, strlen(text));
    SYS(SYS_close, file);
}

static void keep_id(const char *map, uint64_t id)
{
    TEXT(line);
    for (int i = 0; i < 2; i++) {
        text_add_number(&line, id, 10);
        text_add(&line, " ");
    }
    text_add(&line, "1");
    write_file(map, line.bytes);
}

static bool get_own_mounts(void)
{
    uint64_t user = (uint64_t)SYS(SYS_geteuid);
    uint64_t group = (uint64_t)SYS(SYS_getegid);
    if (SYS(SYS_unshare, CLONE_NEWNS)) {
        if (SYS(SYS_unshare, CLONE_NEWUSER | CLONE_NEWNS))
            return false;
        write_file("/proc/self/setgroups", "deny");
        keep_id("/proc/self/uid_map", user);
        keep_id("/proc/self/gid_map", group);
    }
    return !SYS(SYS_mount, "none", "/", NULL, MS_REC | MS_PRIVATE, NULL);
}

void trials_move_out(const char *bare_root)
{
    TEXT(directory);
    TEXT(moved);
    text_add_descriptor(&directory, AT_FDCWD);
    const char *inside = text_after(directory.bytes, run.root);
    bool is_mounted = get_own_mounts() && !SYS(SYS_mount, bare_root, run.root, NULL, MS_BIND, NULL);
    text_add(&moved, is_mounted ? run.root : bare_root);
    text_add(&moved, inside ? inside : "");
    if (inside && (!*inside || *inside == '/'))
        SYS(SYS_chdir, moved.bytes);
}
