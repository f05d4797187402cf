/* Starts recording, before any code of the program or its libraries runs. */
#include <link.h>

#include "recorder/preload/ask.h"
#include "recorder/preload/dump.h"
#include "recorder/preload/event.h"
#include "recorder/preload/library_search.h"
#include "recorder/preload/modules.h"
#include "recorder/preload/run.h"

#ifndef __x86_64__
#error "reckon records only on x86-64"
#endif

/* The loader's pointer to argc. */
extern long *initial_stack __asm__("__libc_stack_end") __attribute__((weak, visibility("default")));

static uintptr_t auxiliary_value(char **environment, uintptr_t type)
{
    while (*environment)
        environment++;
    for (const uintptr_t *entry = (const uintptr_t *)(environment + 1); *entry != AT_NULL; entry += 2)
        if (*entry == type)
            return entry[1];
    return 0;
}

/* Through DT_DEBUG, since a program's own copy of _r_debug is never updated. */
static const struct r_debug *find_loader(char **environment)
{
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)auxiliary_value(environment, AT_PHDR);
    uintptr_t bias = 0;
    for (size_t i = 0; segments && i < auxiliary_value(environment, AT_PHNUM); i++) {
        if (segments[i].p_type == PT_PHDR)
            bias = (uintptr_t)segments - segments[i].p_vaddr;
        if (segments[i].p_type != PT_DYNAMIC || !system_can_read((const void *)(bias + segments[i].p_vaddr), 1))
            continue;
        for (const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(bias + segments[i].p_vaddr); entry->d_tag; entry++)
            if (entry->d_tag == DT_DEBUG)
                return (const struct r_debug *)entry->d_un.d_ptr;
    }
    return NULL;
}

/* gcc's ASan stops unless it is the first library that has a name. */
static void step_aside_for_asan(struct link_map *self)
{
    for (const struct link_map *map = self->l_next; map; map = map->l_next) {
        const char *name = text_base_name(map->l_name);
        if (text_after(name, "libasan.so") || text_after(name, "libclang_rt.asan"))
            self->l_name += strlen(self->l_name);
    }
}

static void start(char **arguments, char **environment)
{
    static bool started;
    const struct r_debug *loader = started ? NULL : find_loader(environment);
    started = true;
    struct link_map *self = loader ? loader->r_map : NULL;
    while (self && self->l_ld != _DYNAMIC)
        self = self->l_next;
    if (!self)
        return;

    TEXT(program);
    const char *launched = (const char *)auxiliary_value(environment, AT_EXECFN);
    system_set_stack_top((const void *)auxiliary_value(environment, AT_RANDOM));
    bool loader_was_run = !auxiliary_value(environment, AT_BASE);
    if (loader_was_run || !text_add_link(&program, "/proc/self/exe"))
        text_add_absolute(&program, AT_FDCWD, launched ? launched : "");
    bool joined = run_join(environment, self->l_name);
    step_aside_for_asan(self);
    if (!joined || !dump_create())
        return;

    TEXT(launched_path);
    text_add_absolute(&launched_path, AT_FDCWD, launched && !system_is_valgrind() ? launched : program.bytes);
    event_write(&(Event){.kind = DUMP__KIND__START,
                         .detail = system_is_valgrind(),
                         .name = text_variable(environment, "REC_TEST="),
                         .path = launched_path.bytes,
                         .arguments = arguments,
                         .environment = environment});
    ask_at_start(launched_path.bytes, arguments);
    library_search_note(loader->r_map, program.bytes, text_variable(environment, "LD_LIBRARY_PATH="));
    modules_start(loader, program.bytes);
}

/*
 * The loader calls an IFUNC resolver while it relocates librec.so, before any constructor. `-z initfirst`
 * is not enough: only one library can have it, and until glibc 2.34 that is libpthread.
 */
static void nothing(void)
{
}

__attribute__((used)) static void (*start_while_relocating(void))(void)
{
    if (&initial_stack && initial_stack)
        start((char **)(initial_stack + 1), (char **)(initial_stack + 2 + *initial_stack));
    return nothing;
}

__attribute__((visibility("hidden"))) void resolve_early(void) __attribute__((ifunc("start_while_relocating")));

/* For a program that has its own copy of the stack pointer, which is still empty at that time. */
__attribute__((constructor)) static void start_from_constructor(int count, char **arguments, char **environment)
{
    (void)count;
    resolve_early();
    start(arguments, environment);
}
