#include "core/image/show.h"

#include "core/image/demangle.h"
#include "core/image/x86/print.h"

#include <string.h>

static char *name_of_target(const Image *image, const Reference *reference)
{
    enum { LONGEST_TEXT = 60 };
    const Atom *target = reference->atom == NO_ATOM ? NULL : image_atom(image, reference->atom);
    if (!target || target->kind != ATOM_PIECE || target->name)
        return demangle_name(!target                       ? "an address"
                             : target->kind == ATOM_IMPORT ? target->symbol
                                                           : target->name);
    uint64_t size = MIN(target->start + target->size - reference->target, LONGEST_TEXT);
    const uint8_t *bytes = target->is_text ? elf_file_bytes_at(image->elf, reference->target, size) : NULL;
    g_autofree char *text = bytes ? g_strndup((const char *)bytes, size) : NULL;
    g_autofree char *escaped = text ? g_strescape(text, NULL) : NULL;
    return escaped ? g_strconcat("\"", escaped, "\"", NULL) : g_strdup("a constant");
}

static char *show_one(const Image *image, const Atom *function, uint64_t at, const X86Instruction *instruction)
{
    uint8_t code[16];
    memcpy(code, elf_file_bytes_at(image->elf, at, instruction->length), MIN(instruction->length, sizeof code));
    g_autofree char *target = NULL;
    EACH_REFERENCE (reference, image, function) {
        if (target || reference->kind == REFERENCE_LINE || !reference->width ||
            reference->site - at >= instruction->length)
            continue;
        memset(code + (reference->site - at), 0, reference->width);
        target = name_of_target(image, reference);
    }
    g_autofree char *text = x86_print(code, instruction->length, at - function->start);
    if (target && x86_is_relative(instruction))
        return g_strdup_printf("%-7.*s %s", (int)strcspn(text, " "), text, target);
    return target ? g_strdup_printf("%s  # %s", text, target) : g_steal_pointer(&text);
}

GPtrArray *show_instructions(const Image *image, const Atom *function)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    X86Instruction instruction;
    for (uint64_t at = function->start;
         at < function->start + function->size && image_decode(image, at, &instruction);
         at += instruction.length)
        g_ptr_array_add(lines, show_one(image, function, at, &instruction));
    return lines;
}
