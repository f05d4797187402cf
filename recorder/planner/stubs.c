#include "recorder/planner/stubs.h"

#include "core/image/window.h"
#include "schemas/dump_format.h"

#define EMIT(stubs, ...)                                                                                       \
    g_byte_array_append((stubs)->code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

void stubs_init(Stubs *stubs, const Image *image)
{
    *stubs = (Stubs){image, g_array_new(false, false, sizeof(PlanPatch)),
                     g_array_new(false, false, sizeof(uint32_t)), g_byte_array_new()};
}

void stubs_clear(Stubs *stubs)
{
    g_array_unref(stubs->patches);
    g_array_unref(stubs->fixups);
    g_byte_array_unref(stubs->code);
}

/* Sets the rel32 at `field`, of an instruction that ends at `end`. */
static void aim(Stubs *stubs, uint32_t field, uint32_t end, uint64_t target)
{
    uint32_t distance = (uint32_t)(target - end);
    memcpy(stubs->code->data + field, &distance, sizeof distance);
}

static void aim_at_module(Stubs *stubs, uint32_t field, uint32_t end, uint64_t address)
{
    aim(stubs, field, end, address);
    g_array_append_val(stubs->fixups, field);
}

static void emit_module_distance(Stubs *stubs, uint64_t address)
{
    EMIT(stubs, 0, 0, 0, 0);
    aim_at_module(stubs, stubs->code->len - 4, stubs->code->len, address);
}

static void emit_jump(Stubs *stubs, uint64_t address)
{
    EMIT(stubs, 0xe9);
    emit_module_distance(stubs, address);
}

/* A moved call must return to the original code, where the unwind tables know it. */
static void emit_push(Stubs *stubs, uint64_t address)
{
    EMIT(stubs, 0x50, 0x50, 0x48, 0x8d, 0x05); /* push %rax; push %rax; lea address(%rip), %rax */
    emit_module_distance(stubs, address);
    EMIT(stubs, 0x48, 0x89, 0x44, 0x24, 0x08, 0x58); /* mov %rax, 8(%rsp); pop %rax */
}

static void emit_moved_instruction(Stubs *stubs, const X86Instruction *instruction, const uint8_t *code,
                                   uint64_t address)
{
    uint64_t next = address + instruction->length;
    if (x86_is_call(instruction))
        emit_push(stubs, next);
    if (instruction->kind == X86_BRANCH) {
        uint8_t condition = instruction->opcode & 0xf;
        EMIT(stubs, 0x0f, (uint8_t)(0x80 | condition));
        emit_module_distance(stubs, x86_target(instruction, code, address));
        return;
    }
    if (x86_is_relative(instruction)) {
        emit_jump(stubs, x86_target(instruction, code, address));
        return;
    }
    uint32_t start = stubs->code->len;
    g_byte_array_append(stubs->code, code, instruction->length);
    if (instruction->kind == X86_INDIRECT_CALL)
        stubs->code->data[start + instruction->modrm_offset] ^= 0x30; /* becomes jmp */
    if (instruction->memory == X86_RIP_RELATIVE)
        aim_at_module(stubs, start + instruction->displacement_offset, stubs->code->len,
                      next + (uint64_t)x86_field(code + instruction->displacement_offset, 4));
}

/* True if control goes on after the last of them. */
static bool emit_moved(Stubs *stubs, uint64_t start, uint64_t end)
{
    X86Instruction instruction = {0};
    for (uint64_t at = start; at < end; at += instruction.length) {
        const uint8_t *code = image_decode(stubs->image, at, &instruction);
        emit_moved_instruction(stubs, &instruction, code, at);
    }
    return !x86_ends_flow(&instruction) && !x86_is_call(&instruction);
}

/* Calls the routine whose address is at `pointer` in the code. It steps back over the red zone as it returns.
 */
static void emit_call(Stubs *stubs, uint32_t pointer)
{
    EMIT(stubs, 0x48, 0x8d, 0x64, 0x24, 0x80, 0xff, 0x15, 0, 0, 0,
         0); /* lea -128(%rsp), %rsp; call *pointer(%rip) */
    aim(stubs, stubs->code->len - 4, stubs->code->len, pointer);
}

static void emit_traps_up_to(Stubs *stubs, uint32_t end)
{
    while (stubs->code->len < end)
        EMIT(stubs, 0xcc);
}

static void add_patch(Stubs *stubs, uint64_t site, uint32_t stub, uint32_t counter)
{
    PlanPatch patch = {(uint32_t)site, stub, counter, {0}};
    memcpy(patch.original, elf_file_bytes_at(stubs->image->elf, site, PATCH_SIZE), PATCH_SIZE);
    g_array_append_val(stubs->patches, patch);
}

enum { COUNTER_FIELD = 3, COUNT_END = 8, BLOCK_FIELD = 10, BLOCK_END = 15 };

static void add_probe(Stubs *stubs, uint32_t index, uint64_t site)
{
    add_patch(stubs, site, stubs->code->len, index);
    EMIT(stubs, 0x66, 0x83, 0x05, 0, 0, 0, 0, PROBE_STEP); /* addw $STEP, counter(%rip) */
    EMIT(stubs, 0xc6, 0x05, 0, 0, 0, 0, 1, 0x78, 0);       /* movb $1, block(%rip); js hot */
    uint32_t resume = stubs->code->len;
    uint64_t end = window_end(stubs->image, site, site);
    if (emit_moved(stubs, site, end))
        emit_jump(stubs, end);
    stubs->code->data[resume - 1] = (uint8_t)(stubs->code->len - resume);
    emit_call(stubs, 0);
    uint8_t back = (uint8_t)(resume - stubs->code->len - 2);
    EMIT(stubs, 0xeb, back);
}

void stubs_add_probes(Stubs *stubs)
{
    const Image *image = stubs->image;
    emit_traps_up_to(stubs, PROBE_CODE_START);
    for (uint32_t i = 0; i < image->code_count; i++)
        if (image_atom(image, i)->probed)
            add_probe(stubs, i, image_atom(image, i)->start + image_atom(image, i)->probe_offset);

    uint64_t mapping = (stubs->code->len + DUMP_PAGE - 1) & ~(DUMP_PAGE - 1U);
    EACH (const PlanPatch, patch, stubs->patches) {
        aim(stubs, patch->stub + COUNTER_FIELD, patch->stub + COUNT_END,
            mapping + COUNTERS_HEAD_SIZE + patch->counter * sizeof(uint16_t));
        aim(stubs, patch->stub + BLOCK_FIELD, patch->stub + BLOCK_END,
            mapping + plan_blocks_offset(image->code_count) + patch->counter / BLOCK_COUNTERS);
    }
}

bool stubs_add_hook(Stubs *stubs, HookData data, uint64_t start, uint64_t end)
{
    uint64_t site = data.site;
    uint32_t slot = stubs->code->len;
    guint fixups_before = stubs->fixups->len;
    /* The instructions before the site must end at a fixed place: assemble them once to learn their size. */
    emit_moved(stubs, start, site);
    uint32_t lead = stubs->code->len - slot;
    g_byte_array_set_size(stubs->code, slot);
    g_array_set_size(stubs->fixups, fixups_before);
    if (lead > HOOK_CALL_START)
        return false;

    emit_traps_up_to(stubs, slot + HOOK_CALL_START - lead);
    emit_moved(stubs, start, site);
    emit_call(stubs, slot + HOOK_DATA + offsetof(HookData, observer));
    if (emit_moved(stubs, site, end))
        emit_jump(stubs, end);
    if (stubs->code->len > slot + HOOK_DATA) {
        g_byte_array_set_size(stubs->code, slot);
        g_array_set_size(stubs->fixups, fixups_before);
        return false;
    }
    emit_traps_up_to(stubs, slot + HOOK_DATA);

    g_byte_array_append(stubs->code, (const uint8_t *)&data, sizeof data);
    add_patch(stubs, start, slot + HOOK_CALL_START - lead, 0);
    return true;
}
