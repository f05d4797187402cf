/* Any bytes as x86-64 code. */
#include "core/image/x86/decode.h"
#include "core/image/x86/registers.h"
#include "tests/fuzz/fuzz.h"

enum { LONGEST_INSTRUCTION = 15 };

static void check(const uint8_t *code, size_t size, const X86Instruction *instruction)
{
    g_assert(instruction->length && instruction->length <= MIN(size, LONGEST_INSTRUCTION));
    g_assert(instruction->displacement_offset + instruction->displacement_size <= instruction->length);
    g_assert(instruction->immediate_offset + instruction->immediate_size <= instruction->length);
    g_assert(!(x86_only_loads(instruction) && x86_only_stores(instruction)));
    g_assert(x86_access_size(instruction));

    /* What follows an instruction has no say in it. */
    g_autofree uint8_t *alone = g_memdup2(code, instruction->length);
    X86Instruction again;
    g_assert(x86_decode(alone, instruction->length, &again) && !memcmp(&again, instruction, sizeof again));
    g_assert(!x86_decode(alone, instruction->length - 1U, &again));
    x86_stack_growth(instruction, alone);
    if (x86_is_relative(instruction))
        x86_target(instruction, alone, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    X86Instruction instruction;
    for (size_t at = 0; at < size; at++)
        if (x86_decode(bytes + at, size - at, &instruction))
            check(bytes + at, size - at, &instruction);
    X86Code code = {bytes, 0x1000, size};
    x86_uses_third_argument(code);
    if (x86_decode(bytes, size, &instruction)) {
        x86_address_is_pointer(code, code.start);
        x86_writes_rax(code, code.start);
    }
    return 0;
}
