#include "recorder/preload/system.h"

#include <sys/resource.h>
#include <time.h>

#include "schemas/dump_format.h"

enum { VALGRIND_IS_RUNNING = 0x1001, VALGRIND_DISCARD_TRANSLATIONS = 0x1002, VALGRIND_CALL_NATIVELY = 0x1102 };

static uintptr_t stack_top;

void *system_map(void *hint, size_t size, int protection, int flags, long file, long offset)
{
    long result = SYS(SYS_mmap, hint, size, protection, flags, file, offset);
    return result < 0 ? NULL : (void *)result;
}

bool system_may_grow_file(uint64_t size)
{
    struct rlimit limit = {0};
    return !SYS(SYS_getrlimit, RLIMIT_FSIZE, &limit) && size <= limit.rlim_cur;
}

uint64_t system_now(void)
{
    struct timespec now = {0};
    SYS(SYS_clock_gettime, CLOCK_REALTIME, &now);
    return nanoseconds(now);
}

/* The rotations add up to nothing on a real CPU, where the answer stays 0. */
static long ask_valgrind(long request, long first, long second)
{
    volatile long arguments[6] = {request, first, second};
    long answer = 0;
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(arguments)
                     : "cc", "memory");
    return answer;
}

bool system_is_valgrind(void)
{
    return ask_valgrind(VALGRIND_IS_RUNNING, 0, 0);
}

void system_call_unwatched(void (*function)(long thread, const void *argument), const void *argument)
{
    if (system_is_valgrind())
        ask_valgrind(VALGRIND_CALL_NATIVELY, (long)function, (long)argument);
    else
        function(0, argument);
}

void system_code_changed(const void *start, size_t size)
{
    ask_valgrind(VALGRIND_DISCARD_TRANSLATIONS, (long)start, (long)size);
}

/* The kernel maps nothing else within 128 MB of the first thread's stack. */
static bool is_in_live_stack(uintptr_t page)
{
    enum { NEAR = 1 << 26 };
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0) & -PAGE;
    return page == frame || (stack_top - frame < NEAR && page > frame && page <= stack_top);
}

void system_set_stack_top(const void *address)
{
    stack_top = system_is_valgrind() ? 0 : (uintptr_t)address;
}

static bool can_read_page(uintptr_t address)
{
    uintptr_t page = address & -PAGE;
    if (!page || is_in_live_stack(page))
        return page;
    /* valgrind would report the cheaper probe as the program's error. */
    if (system_is_valgrind())
        return !SYS(SYS_madvise, page, PAGE, MADV_WILLNEED);
    /* The kernel reads the new signal mask before it rejects the operation. */
    return SYS(SYS_rt_sigprocmask, -1, page, 0, 8) == -EINVAL;
}

bool system_can_read(const void *start, size_t size)
{
    uintptr_t end = (uintptr_t)start + size;
    for (uintptr_t at = (uintptr_t)start; at < end; at = (at & -PAGE) + PAGE)
        if (!can_read_page(at))
            return false;
    return end >= (uintptr_t)start;
}

bool system_can_read_more(uintptr_t byte, uintptr_t *readable_page)
{
    uintptr_t page = byte / PAGE + 1;
    if (page != *readable_page && !can_read_page(byte))
        return false;
    *readable_page = page;
    return true;
}

bool system_can_read_more_text(const char *text, uintptr_t *readable_page)
{
    for (const char *at = text;; at++) {
        if (!system_can_read_more((uintptr_t)at, readable_page))
            return false;
        if (!*at)
            return true;
    }
}

bool system_can_read_text(const char *text)
{
    return system_can_read_more_text(text, &(uintptr_t){0});
}
