/* A preload that does only what the kernel must for any recorded process: a mapped file, and copies of code. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    DUMP_PAGES = 3,
    PATCHED_PAGES = 40
}; /* of libc, the loader and the program, on Debian 12 */

__attribute__((constructor)) static void start(void)
{
    static const char zeros[DUMP_PAGES * PAGE];
    char path[32];
    snprintf(path, sizeof path, "dumps/%d", getpid());
    int file = open(path, O_RDWR | O_CREAT, 0600);
    volatile char *dump = write(file, zeros, sizeof zeros) > 0
                              ? mmap(NULL, sizeof zeros, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                              : MAP_FAILED;
    close(file);
    for (size_t at = 0; dump != MAP_FAILED && at < sizeof zeros; at += PAGE)
        dump[at] = 1;

    volatile char *code = (char *)((uintptr_t)getpid & -(uintptr_t)PAGE);
    size_t size = (size_t)PATCHED_PAGES * PAGE;
    mprotect((void *)code, size, PROT_READ | PROT_WRITE | PROT_EXEC);
    for (size_t at = 0; at < size; at += PAGE)
        code[at] = code[at];
    mprotect((void *)code, size, PROT_READ | PROT_EXEC);
}
