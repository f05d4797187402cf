#include "tools/reckon/common/changed_code.h"

#include "core/image/show.h"
#include "core/verify/copies.h"

#include <stdio.h>

enum { CONTEXT_LINES = 3 };

static const Atom *find_function(const Image *image, const Fact *fact)
{
    uint32_t index = image && fact && fact_is_of_function(fact) ? image_find(image, fact->name) : NO_ATOM;
    return index == NO_ATOM ? NULL : image_atom(image, index);
}

static const Image *image_now(World *world, const Fact *fact)
{
    return fact && fact_is_of_function(fact) ? module_image(world, modules_get(world, fact->subject)) : NULL;
}

char *changed_code_place(World *world, const Fact *fact)
{
    const Image *image = image_now(world, fact);
    const Atom *function = find_function(image, fact);
    SourcePlace place = function
                            ? module_sources(modules_get(world, fact->subject))[function - image_atom(image, 0)]
                            : (SourcePlace){0};
    return place.path ? g_strdup_printf("%s:%d", project_relative(world->project, place.path), place.line)
                      : NULL;
}

static GPtrArray *instructions_of(const Image *image, const Fact *fact)
{
    const Atom *function = find_function(image, fact);
    return function ? show_instructions(image, function) : g_ptr_array_new();
}

static void print_lines(char sign, const GPtrArray *lines, guint from, guint to)
{
    for (guint i = from; i < MIN(to, lines->len); i++)
        printf("      %c %s\n", sign, (const char *)lines->pdata[i]);
}

void changed_code_print(World *world, const GPtrArray *shared, const Fact *fact)
{
    if (!fact || !fact_is_of_function(fact))
        return;
    g_autoptr(Image) old = NULL;
    EACH_POINTER (const Fact, module, shared)
        if (module->kind == FACT_MODULE && module->subject == fact->subject && !old)
            old = copies_open(world, module);
    g_autoptr(GPtrArray) before = instructions_of(old, fact);
    g_autoptr(GPtrArray) after = instructions_of(image_now(world, fact), fact);
    guint head = 0;
    guint tail = 0;
    while (head < MIN(before->len, after->len) && g_str_equal(before->pdata[head], after->pdata[head]))
        head++;
    while (head + tail < MIN(before->len, after->len) &&
           g_str_equal(before->pdata[before->len - 1 - tail], after->pdata[after->len - 1 - tail]))
        tail++;
    if (!old)
        puts("      The old instructions are not in this machine's cache. The new ones are:");
    if (old && head == before->len && head == after->len) {
        puts("      Its instructions are the same: data that it refers to, or a cold part of it, has changed.");
        return;
    }
    print_lines(' ', after, head - MIN(head, CONTEXT_LINES), head);
    print_lines('-', before, head, before->len - tail);
    print_lines('+', after, head, after->len - tail);
    print_lines(' ', after, after->len - tail, after->len - tail + CONTEXT_LINES);
}
