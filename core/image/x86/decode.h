/* A table-driven x86-64 length decoder: where an instruction ends, where it goes, and its addresses. */
#ifndef CORE_IMAGE_X86_DECODE_H
#define CORE_IMAGE_X86_DECODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    X86_PLAIN,
    X86_PADDING, /* any nop */
    X86_ADDRESS, /* lea */
    X86_SYSTEM_CALL,
    X86_OLD_SYSTEM_CALL, /* int $0x80, sysenter */
    X86_CPUID,
    X86_CALL, /* this and the next three have a relative target as their immediate */
    X86_JUMP,
    X86_BRANCH,
    X86_SHORT_BRANCH, /* loop, jrcxz, xbegin: they cannot be moved */
    X86_INDIRECT_CALL,
    X86_INDIRECT_JUMP,
    X86_RETURN,
    X86_TRAP /* ud2, hlt, int3 */
} X86Kind;

typedef enum {
    X86_NO_ADDRESS, /* no memory operand, or one whose displacement is too short to be an address */
    X86_RIP_RELATIVE,
    X86_ABSOLUTE,
    X86_INDEXED /* a 32-bit displacement added to registers */
} X86Memory;

typedef struct {
    uint8_t length, kind, memory;
    uint8_t map; /* 0 for one-byte opcodes, then 0f, 0f38, 0f3a and so on */
    uint8_t opcode, modrm, sib, rex;
    uint8_t prefix;      /* 0x66, 0xf2, 0xf3 or 0 */
    uint8_t vector_size; /* 0 without VEX or EVEX */
    uint8_t modrm_offset, displacement_offset, displacement_size, immediate_offset, immediate_size;
} X86Instruction;

/* False if the bytes are no instruction, or one that runs past `size`. */
bool x86_decode(const uint8_t *code, size_t size, X86Instruction *instruction);

/* A signed little-endian field of 1, 2, 4 or 8 bytes. */
int64_t x86_field(const uint8_t *bytes, unsigned size);

/* How many bytes the memory operand covers; never too few. */
unsigned x86_access_size(const X86Instruction *instruction);

/* What it does to its memory operand. Both are false when in doubt. */
bool x86_only_loads(const X86Instruction *instruction);
bool x86_only_stores(const X86Instruction *instruction);

/* Whether it stores at some distance from a register other than the stack's and the frame's. */
bool x86_stores_into_field(const X86Instruction *instruction);

/* The register that `mov $constant, %reg32` sets, or -1 for any other instruction. */
int x86_constant_register(const X86Instruction *instruction);

/* The register that a mov from a register or from memory, or a lea, sets; or -1. */
int x86_moved_register(const X86Instruction *instruction);

/* Whether all that it does is to set a register that passes an argument, or %rax, by mov, lea or xor. */
bool x86_loads_argument(const X86Instruction *instruction);

/* By how much a push, a pop or the addition of a constant makes the stack grow. */
int64_t x86_stack_growth(const X86Instruction *instruction, const uint8_t *code);

static inline bool x86_is_relative(const X86Instruction *instruction)
{
    return instruction->kind >= X86_CALL && instruction->kind <= X86_SHORT_BRANCH;
}

static inline bool x86_is_call(const X86Instruction *instruction)
{
    return instruction->kind == X86_CALL || instruction->kind == X86_INDIRECT_CALL;
}

/* Whether control never reaches the next instruction from this one. */
static inline bool x86_ends_flow(const X86Instruction *instruction)
{
    return instruction->kind == X86_JUMP || instruction->kind >= X86_INDIRECT_JUMP;
}

/* Where a relative instruction at `address` goes. */
static inline uint64_t x86_target(const X86Instruction *instruction, const uint8_t *code, uint64_t address)
{
    int64_t distance = x86_field(code + instruction->immediate_offset, instruction->immediate_size);
    return address + instruction->length + (uint64_t)distance;
}

enum { X86_RAX, X86_RCX, X86_RDX, X86_RSP = 4 };

#endif
