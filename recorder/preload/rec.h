/*
 * Tells reckon where the cases of a home-made test framework begin and end. There is nothing to link, and
 * without the recorder each call only returns.
 *
 *     if (rec_begin(test->name)) {
 *         int passed = test->run();
 *         rec_end(passed);
 *     } else {
 *         printf("skipped %s\n", test->name);
 *     }
 *
 * This file may be copied into any project.
 */
#ifndef REC_H
#define REC_H

#if defined(__linux__) && defined(__x86_64__) && defined(__GNUC__)

/* The recorder finds these by name, so the compiler must neither inline them nor rely on what they do. */
#ifdef __cplusplus
extern "C" {
#endif

/* Returns 0 if `reckon run` skips the case. Do not call rec_end() then. */
__attribute__((weak, noinline, visibility("hidden"))) int rec_begin(const char *name);
__attribute__((weak, noinline, visibility("hidden"))) void rec_end(int passed);

int rec_begin(const char *name) /* NOLINT(misc-definitions-in-headers): it is weak */
{
    __asm__ volatile("nopl 0x100(%%rax)" : : "r"(name) : "memory"); /* room for a jump */
    return 1;
}

void rec_end(int passed) /* NOLINT(misc-definitions-in-headers) */
{
    __asm__ volatile("nopl 0x200(%%rax)" : : "r"(passed) : "memory");
}

#ifdef __cplusplus
}
#endif

#else

#define rec_begin(name) ((void)(name), 1)
#define rec_end(passed) ((void)(passed))

#endif

#endif
