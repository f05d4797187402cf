#include "core/image/x86/registers.h"

#include <capstone/capstone.h>

#include "core/base/base.h"
#include "core/image/x86/decode.h"

/* General registers are bits, in the order of their encoding. */
enum { RAX = 1 << X86_RAX, RDX = 1 << X86_RDX, CALLEE_SAVED = 0xf038, STEP_LIMIT = 400, PATH_LIMIT = 64 };

typedef struct {
    X86Instruction outline;
    const cs_insn *full; /* valid until the next step is read */
    unsigned reads, writes, addresses_with;
} Step;

static unsigned register_bit(unsigned name)
{
    static const x86_reg low[8][5] = {{X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
                                      {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
                                      {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
                                      {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
                                      {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
                                      {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
                                      {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
                                      {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL}};
    static const x86_reg eighth[] = {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B};
    static uint16_t bits[X86_REG_ENDING];
    if (!bits[X86_REG_RAX]) {
        for (unsigned number = 0; number < 8; number++) {
            for (unsigned part = 0; part < 5 && low[number][part]; part++)
                bits[low[number][part]] = (uint16_t)(1 << number);
            for (unsigned part = 0; part < 4; part++)
                bits[eighth[part] + number] = (uint16_t)(0x100 << number);
        }
    }
    return name < X86_REG_ENDING ? bits[name] : 0;
}

static unsigned operand_bit(const Step *step, unsigned index)
{
    const cs_x86 *details = &step->full->detail->x86;
    bool is_register = index < details->op_count && details->operands[index].type == X86_OP_REG;
    return is_register ? register_bit(details->operands[index].reg) : 0;
}

static bool read_step(X86Code code, uint64_t at, Step *step)
{
    static csh capstone;
    static cs_insn *full;
    if (!full) {
        if (cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) || cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON))
            return false;
        full = cs_malloc(capstone);
    }
    const uint8_t *bytes = code.bytes + (at - code.start);
    size_t size = code.start + code.size - at;
    cs_regs reads;
    cs_regs writes;
    uint8_t read_count = 0;
    uint8_t write_count = 0;
    *step = (Step){.full = full};
    if (!full || !x86_decode(bytes, size, &step->outline) ||
        !cs_disasm_iter(capstone, &bytes, &size, &at, full) ||
        cs_regs_access(capstone, full, reads, &read_count, writes, &write_count))
        return false;
    if (step->outline.kind == X86_PADDING)
        return true;

    while (read_count)
        step->reads |= register_bit(reads[--read_count]);
    while (write_count)
        step->writes |= register_bit(writes[--write_count]);
    const cs_x86 *details = &full->detail->x86;
    for (const cs_x86_op *operand = details->operands; operand < details->operands + details->op_count;
         operand++)
        if (operand->type == X86_OP_MEM)
            step->addresses_with |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
    if (full->id == X86_INS_XOR && operand_bit(step, 0) == operand_bit(step, 1))
        step->reads &= ~operand_bit(step, 0);
    return true;
}

static bool is_copy(const Step *step)
{
    bool is_cmov = step->outline.map == 1 && step->outline.opcode >> 4 == 4 && !step->outline.vector_size;
    return step->full->id == X86_INS_MOV || step->full->id == X86_INS_MOVABS || is_cmov;
}

static bool only_moves_or_compares(const Step *step)
{
    switch (step->full->id) {
    case X86_INS_PUSH:
    case X86_INS_CMP:
    case X86_INS_TEST:
    case X86_INS_MOVQ:
    case X86_INS_VMOVQ:
    case X86_INS_PINSRQ:
    case X86_INS_VPINSRQ:
        return true;
    default:
        return is_copy(step);
    }
}

/* The register, if the step only moves or compares what lies exactly at the address in one; else 0. */
static unsigned dereferenced(const Step *step)
{
    unsigned id = step->full->id;
    if (!only_moves_or_compares(step) && id != X86_INS_MOVZX && id != X86_INS_MOVSX && id != X86_INS_MOVSXD)
        return 0;
    const cs_x86 *details = &step->full->detail->x86;
    for (const cs_x86_op *operand = details->operands; operand < details->operands + details->op_count;
         operand++)
        if (operand->type == X86_OP_MEM && !operand->mem.index && !operand->mem.disp)
            return register_bit(operand->mem.base);
    return 0;
}

typedef struct {
    uint64_t at;
    unsigned holders; /* the registers that hold the value */
} Path;

/* A walk along every path on which some register holds a value. */
typedef struct {
    X86Code code;
    bool may_pass_on; /* moving, storing, comparing or following the value is no use of it */
    Path paths[PATH_LIMIT];
    unsigned path_count, steps;
} Walk;

static bool walk_add(Walk *walk, Path path)
{
    for (unsigned i = 0; i < walk->path_count; i++)
        if (walk->paths[i].at == path.at && !(path.holders & ~walk->paths[i].holders))
            return true;
    if (walk->path_count == PATH_LIMIT)
        return false;
    walk->paths[walk->path_count++] = path;
    return true;
}

/* False if the value is used on this path, or may be. */
static bool walk_path(Walk *walk, Path path)
{
    X86Code code = walk->code;
    while (path.holders && path.at - code.start < code.size) {
        Step step;
        if (++walk->steps > STEP_LIMIT || !read_step(code, path.at, &step))
            return false;
        unsigned base = walk->may_pass_on ? dereferenced(&step) : 0;
        if (step.addresses_with & path.holders & ~base)
            return false;
        step.reads &= ~base;
        if (step.reads & path.holders && !(walk->may_pass_on && only_moves_or_compares(&step)))
            return false;
        unsigned copied = is_copy(&step) && operand_bit(&step, 1) & path.holders ? operand_bit(&step, 0) : 0;
        path.holders = (path.holders & ~(step.writes & ~step.reads)) | copied;

        if (x86_is_call(&step.outline)) {
            path.holders &= CALLEE_SAVED;
        } else if (x86_is_relative(&step.outline)) {
            uint64_t target = x86_target(&step.outline, code.bytes + (path.at - code.start), path.at);
            if (!walk_add(walk, (Path){target, path.holders}))
                return false;
        } else if (step.outline.kind == X86_INDIRECT_JUMP && step.outline.memory != X86_RIP_RELATIVE) {
            return false;
        }
        if (x86_ends_flow(&step.outline))
            break;
        path.at += step.outline.length;
    }
    return true;
}

static bool value_is_unused(X86Code code, Path first, bool may_pass_on)
{
    Walk walk = {.code = code, .may_pass_on = may_pass_on, .paths = {first}, .path_count = 1};
    for (unsigned i = 0; i < walk.path_count; i++)
        if (!walk_path(&walk, walk.paths[i]))
            return false;
    return true;
}

bool x86_address_is_pointer(X86Code code, uint64_t at)
{
    Step step;
    if (!read_step(code, at, &step) || !(step.outline.kind == X86_ADDRESS || only_moves_or_compares(&step)))
        return false;
    return value_is_unused(code, (Path){at + step.outline.length, operand_bit(&step, 0) & step.writes}, true);
}

bool x86_uses_third_argument(X86Code code)
{
    return !value_is_unused(code, (Path){code.start, RDX}, false);
}

bool x86_writes_rax(X86Code code, uint64_t at)
{
    Step step;
    return !read_step(code, at, &step) || step.writes & RAX || step.outline.kind >= X86_SYSTEM_CALL ||
           step.full->id == X86_INS_CMPXCHG;
}
