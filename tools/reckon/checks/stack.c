#include "tools/reckon/checks/stack.h"

#include "core/base/project.h"
#include "core/base/text_file.h"
#include "core/image/demangle.h"

#include <libunwind-ptrace.h>
#include <string.h>

enum { DEEPEST = 32 };

char *stack_mapped_file(pid_t thread, uint64_t address, uint64_t range[2])
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", thread);
    g_autofree char *maps = text_file_load(path);
    for (char *line = maps; line && *line; line += strcspn(line, "\n") + (line[strcspn(line, "\n")] != '\0')) {
        char *rest = NULL;
        uint64_t start = g_ascii_strtoull(line, &rest, 16);
        uint64_t end = g_ascii_strtoull(rest + 1, NULL, 16);
        if (address < start || address >= end)
            continue;
        if (range)
            memcpy(range, (uint64_t[]){start, end}, 2 * sizeof *range);
        const char *file = line + strcspn(line, "/\n");
        return g_strndup(file, strcspn(file, "\n"));
    }
    return g_strdup("");
}

/* Code that was made at run time has no rules to unwind by. If it is a leaf, its caller is on top of the stack.
 */
static void step_out_of_leaf(unw_cursor_t *cursor, unw_addr_space_t space, void *context, pid_t thread,
                             GPtrArray *frames)
{
    unw_word_t top = 0;
    unw_word_t caller = 0;
    if (unw_get_reg(cursor, UNW_REG_SP, &top) || _UPT_access_mem(space, top, &caller, 0, context))
        return;
    char symbol[1024] = "";
    unw_word_t offset = 0;
    _UPT_get_proc_name(space, caller, symbol, sizeof symbol, &offset, context);
    g_autofree char *file = stack_mapped_file(thread, caller, NULL);
    g_autofree char *name = demangle_name(symbol);
    if (*file && *name)
        g_ptr_array_add(frames, g_strdup_printf("%s+%#lx (%s)", name, offset, path_base_name(file)));
}

GPtrArray *stack_read(pid_t thread, const char *recorder)
{
    GPtrArray *frames = g_ptr_array_new_with_free_func(g_free);
    unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
    void *context = _UPT_create(thread);
    unw_cursor_t cursor;
    bool has_frame = space && context && !unw_init_remote(&cursor, space, context);
    for (int depth = 0; has_frame && depth<DEEPEST; depth++, has_frame = unw_step(&cursor)> 0) {
        unw_word_t address = 0;
        unw_word_t offset = 0;
        char symbol[1024] = "";
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        g_autofree char *file = stack_mapped_file(thread, address, NULL);
        if (g_str_equal(file, recorder))
            continue;
        unw_get_proc_name(&cursor, symbol, sizeof symbol, &offset);
        g_autofree char *name = demangle_name(symbol);
        const char *place = *file ? path_base_name(file) : "code made at run time";
        g_ptr_array_add(frames, *name ? g_strdup_printf("%s+%#lx (%s)", name, offset, place)
                                      : g_strdup_printf("%#lx (%s)", address, place));
        if (!*file && !depth)
            step_out_of_leaf(&cursor, space, context, thread, frames);
    }
    if (context)
        _UPT_destroy(context);
    if (space)
        unw_destroy_addr_space(space);
    return frames;
}
