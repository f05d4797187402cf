#include "core/image/window.h"

#include "core/image/stages.h"
#include "schemas/plan_format.h"

static bool can_move(const X86Instruction *instruction, bool is_last)
{
    bool is_far = instruction->opcode == 0xff && instruction->modrm & 8;
    bool uses_stack_pointer =
        (instruction->modrm & 7) == 4 && (instruction->sib & 7) == 4 && !(instruction->rex & 1);
    switch (instruction->kind) {
    case X86_SHORT_BRANCH:
    case X86_TRAP: /* a handler would see the stub's address */
        return false;
    case X86_INDIRECT_CALL: /* it must return to code that is still there */
        return is_last && !is_far && !uses_stack_pointer;
    default:
        return true;
    }
}

static bool has_target(const Image *image, uint64_t start, uint64_t end)
{
    for (uint64_t at = start; at < end; at++)
        if (image_marked(image, at, TEXT_TARGET))
            return true;
    return false;
}

/* Padding comes in whole nops, which may reach further than the jump does. */
static bool is_padding(const Image *image, uint32_t atom, uint64_t start, uint64_t end)
{
    uint64_t limit = atom + 1 < image->code_count ? image_atom(image, atom + 1)->start : image->text_end;
    return padding_size(image, start, MIN(limit, end + 16)) >= end - start;
}

uint64_t window_end(const Image *image, uint64_t start, uint64_t reach)
{
    uint32_t index = image_code_at(image, start);
    if (index == NO_ATOM || !image_atom(image, index)->decoded ||
        !elf_file_bytes_at(image->elf, start, PATCH_SIZE))
        return 0;
    uint64_t atom_end = image_atom(image, index)->start + image_atom(image, index)->size;
    uint64_t needed = MAX(start + PATCH_SIZE, reach);
    if (has_target(image, start + 1, MAX(needed, reach + 1)))
        return 0;

    uint64_t at = start;
    while (at < needed) {
        X86Instruction instruction;
        if (at >= atom_end || !image_decode(image, at, &instruction))
            return 0;
        at += instruction.length;
        bool leaves = x86_ends_flow(&instruction) || x86_is_call(&instruction);
        if (!can_move(&instruction, at >= needed) || (leaves && at <= reach))
            return 0;
        if (x86_ends_flow(&instruction) && at < needed)
            return is_padding(image, index, at, needed) ? at : 0;
    }
    return at;
}

uint64_t window_previous_instruction(const Image *image, uint64_t address)
{
    uint32_t index = image_code_at(image, address);
    for (uint64_t at = address; index != NO_ATOM && at-- > image_atom(image, index)->start;)
        if (image_marked(image, at, TEXT_INSTRUCTION))
            return at;
    return 0;
}

bool window_only_passes_on(const Image *image, uint64_t at)
{
    enum { MOST_LOADS = 8, NO_INDEX = 4 };
    X86Instruction instruction;
    for (int i = 0; i <= MOST_LOADS && image_decode(image, at, &instruction); i++, at += instruction.length) {
        if (x86_is_call(&instruction))
            return i;
        bool has_sib = instruction.modrm_offset && instruction.modrm >> 6 != 3 && (instruction.modrm & 7) == 4;
        if (!x86_loads_argument(&instruction) ||
            (has_sib && ((instruction.sib >> 3 & 7) != NO_INDEX || instruction.rex & 2)))
            break;
    }
    return false;
}
