/* Raw system calls. They return a negative error number, and never touch errno. */
#ifndef RECORDER_PRELOAD_SYSTEM_H
#define RECORDER_PRELOAD_SYSTEM_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define PAGE 4096UL
#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define SYS_PADDED(number, a, b, c, d, e, f, ...)                                                              \
    system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline size_t round_to_pages(size_t size)
{
    return (size + PAGE - 1) & -PAGE;
}

/* NULL on failure. */
void *system_map(void *hint, size_t size, int protection, int flags, long file, long offset);

/* Whether a file may reach `size`: a write past the process's limit would raise SIGXFSZ. */
bool system_may_grow_file(uint64_t size);

uint64_t system_now(void);
bool system_is_valgrind(void);

/* Calls the function where valgrind cannot see it, which would log the processes that it starts as the
 * program's own. The function must not use thread-locals. `thread` is valgrind's number for the caller. */
void system_call_unwatched(void (*function)(long thread, const void *argument), const void *argument);

/* Call it after changing code: valgrind would go on running the old. */
void system_code_changed(const void *start, size_t size);

/* Whether the program's own pointer can be read here without a fault. */
bool system_can_read(const void *start, size_t size);
bool system_can_read_text(const char *text);

/* For many in a row. `readable_page` starts as 0, and spares checking a page twice. */
bool system_can_read_more(uintptr_t byte, uintptr_t *readable_page);
bool system_can_read_more_text(const char *text, uintptr_t *readable_page);

/* Any address high in the first thread's stack. What lies below it then needs no check. */
void system_set_stack_top(const void *address);

#endif
