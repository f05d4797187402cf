#include "core/image/machine.h"

enum { FRAME_LIMIT = 1 << 20, REGISTERS = 16, RBP = 5, RSI, RDI, REX_W = 8, FS = 0x64, CANARY_PLACE = 0x28 };
enum { ADD, OR, SUBTRACT = 5, XOR, COMPARE_ONLY }; /* as the opcodes number them */

#define FRAME_BOTTOM (1ULL << 46)
#define CANARY 0xc0dec0dec0dec000

/* A general register uses the first half. */
typedef union {
    uint64_t number;
    uint8_t bytes[16];
} Register;

struct Machine {
    const Image *image;
    const Atom *function;
    Register general[REGISTERS], vector[REGISTERS];
    uint8_t frame[FRAME_LIMIT];
    uint64_t next, calls;
    X86Instruction instruction;
    const uint8_t *code;
    bool is_in_call, has_jumped_away, canaries_match;
};

/* One register or memory operand. */
typedef struct {
    Register *in; /* or NULL */
    uint64_t address;
} Location;

static uint64_t noise(uint64_t seed)
{
    return digest_mix_number(DIGEST_UNKNOWN, seed).low | 0x8000000080000000;
}

static void spoil_registers(Machine *machine, unsigned kept)
{
    for (unsigned i = 0; i < REGISTERS; i++) {
        if (!(kept >> i & 1))
            machine->general[i].number = noise(machine->calls * REGISTERS + i);
        memset(machine->vector[i].bytes, 0xaa, sizeof machine->vector[i].bytes);
    }
}

Machine *machine_new(const Image *image, const Atom *function)
{
    Machine *machine = g_new0(Machine, 1);
    machine->image = image;
    machine->function = function;
    machine->next = function->start;
    memset(machine->frame, 0xaa, sizeof machine->frame);
    spoil_registers(machine, 0);
    machine->general[X86_RSP].number = FRAME_BOTTOM + FRAME_LIMIT;
    return machine;
}

void machine_free(Machine *machine)
{
    g_free(machine);
}

uint64_t machine_argument(const Machine *machine, unsigned index)
{
    static const uint8_t registers[] = {RDI, RSI, X86_RDX, X86_RCX, 8, 9};
    return machine->general[registers[index]].number;
}

uint32_t machine_result(const Machine *machine)
{
    return (uint32_t)machine->general[X86_RAX].number;
}

static bool is_in_frame(uint64_t address, uint64_t size)
{
    return size <= FRAME_LIMIT && address - FRAME_BOTTOM <= FRAME_LIMIT - size;
}

static bool read_constants(const Machine *machine, uint64_t address, size_t size, uint8_t *bytes)
{
    const Image *image = machine->image;
    const uint8_t *stored = elf_file_bytes_at(image->elf, address, size);
    uint32_t index = image_data_at(image, address);
    if (!stored || index == NO_ATOM)
        return false;
    memcpy(bytes, stored, size);
    for (; index < image->atoms->len && image_atom(image, index)->start < address + size; index++) {
        const Atom *atom = image_atom(image, index);
        /* gcc puts the unnamed pattern of a local table among the variables, if it needs relocating. */
        if (atom->writable && (atom->kind != ATOM_PIECE || atom->owner == NO_ATOM ||
                               image_atom(image, atom->owner) != machine->function))
            return false;
        EACH_REFERENCE (pointer, image, atom) {
            if (pointer->site >= address + size || pointer->site + 8 <= address)
                continue;
            if (pointer->width != 8 || pointer->site < address || pointer->site + 8 > address + size ||
                pointer->atom == NO_ATOM || image_atom(image, pointer->atom)->kind == ATOM_IMPORT)
                return false;
            memcpy(bytes + (pointer->site - address), &pointer->target, 8);
        }
    }
    return true;
}

bool machine_read(const Machine *machine, uint64_t address, size_t size, void *bytes)
{
    if (!is_in_frame(address, size))
        return read_constants(machine, address, size, bytes);
    memmove(bytes, machine->frame + (address - FRAME_BOTTOM), size);
    return true;
}

static int64_t immediate(const Machine *machine)
{
    return x86_field(machine->code + machine->instruction.immediate_offset,
                     machine->instruction.immediate_size);
}

static size_t operand_size(const Machine *machine)
{
    return machine->instruction.rex & REX_W ? 8 : 4;
}

/* What the middle field of the ModRM byte names. */
static Location first_operand(const Machine *machine, Register *file)
{
    return (Location){&file[(machine->instruction.modrm >> 3 & 7) | (machine->instruction.rex & 4) << 1], 0};
}

/* What its other two fields name. */
static Location second_operand(const Machine *machine, Register *file)
{
    const X86Instruction *instruction = &machine->instruction;
    unsigned mode = instruction->modrm >> 6;
    bool has_sib = mode != 3 && (instruction->modrm & 7) == 4;
    unsigned base = ((has_sib ? instruction->sib : instruction->modrm) & 7) | (instruction->rex & 1U) << 3;
    unsigned index = (instruction->sib >> 3 & 7U) | (instruction->rex & 2U) << 2;
    if (mode == 3)
        return (Location){&file[base], 0};
    bool has_base = mode || (base & 7) != RBP;
    unsigned size = mode == 1 ? 1 : 4;
    const uint8_t *distance = machine->code + instruction->modrm_offset + 1 + has_sib;
    uint64_t address = mode || !has_base ? (uint64_t)x86_field(distance, size) : 0;
    if (has_sib && index != X86_RSP)
        address += machine->general[index].number << (instruction->sib >> 6);
    if (has_base || !has_sib)
        address += has_base ? machine->general[base].number : machine->next;
    return (Location){NULL, address};
}

static bool load(const Machine *machine, Location from, size_t size, Register *value)
{
    *value = (Register){.bytes = {0}};
    if (from.in)
        memcpy(value->bytes, from.in->bytes, size);
    else if (machine->code[0] == FS)
        value->number = from.address == CANARY_PLACE ? CANARY : 0;
    else
        return machine_read(machine, from.address, size, value->bytes);
    return from.in || value->number;
}

/* As the processor does, it clears the rest of a register. */
static bool store(Machine *machine, Location to, size_t size, Register value)
{
    if (!to.in && (!is_in_frame(to.address, size) || machine->code[0] == FS))
        return false;
    if (to.in)
        *to.in = (Register){.bytes = {0}};
    memcpy(to.in ? to.in->bytes : machine->frame + (to.address - FRAME_BOTTOM), value.bytes, size);
    return true;
}

static bool move(Machine *machine, Location to, Location from, size_t size)
{
    Register value;
    return load(machine, from, size, &value) && store(machine, to, size, value);
}

static bool calculate(Machine *machine, unsigned operation, Location to, uint64_t right)
{
    Register left;
    if (!load(machine, to, operand_size(machine), &left))
        return false;
    machine->canaries_match = left.number == CANARY && right == CANARY && operation >= SUBTRACT;
    const uint64_t results[] = {[ADD] = left.number + right,
                                [OR] = left.number | right,
                                [SUBTRACT] = left.number - right,
                                [XOR] = left.number ^ right};
    return operation == COMPARE_ONLY ||
           ((operation <= OR || operation >= SUBTRACT) &&
            store(machine, to, operand_size(machine), (Register){results[operation]}));
}

static bool copy(Machine *machine, uint64_t to, uint64_t from, uint64_t size)
{
    return is_in_frame(to, size) && machine_read(machine, from, size, machine->frame + (to - FRAME_BOTTOM));
}

static bool clear(Machine *machine, uint64_t to, uint64_t value, uint64_t size)
{
    if (value || !is_in_frame(to, size))
        return false;
    memset(machine->frame + (to - FRAME_BOTTOM), 0, size);
    return true;
}

/* rep movs, or rep stos. */
static bool repeat(Machine *machine, bool copies)
{
    Register *general = machine->general;
    uint64_t size = MIN(general[X86_RCX].number, FRAME_LIMIT) * operand_size(machine);
    bool is_done = copies ? copy(machine, general[RDI].number, general[RSI].number, size)
                          : clear(machine, general[RDI].number, general[X86_RAX].number, size);
    general[RDI].number += size;
    general[RSI].number += copies ? size : 0;
    general[X86_RCX].number = 0;
    return is_done;
}

static bool pop(Machine *machine, Register *to)
{
    Location top = {NULL, machine->general[X86_RSP].number};
    machine->general[X86_RSP].number += 8;
    return move(machine, (Location){to, 0}, top, 8);
}

static bool push(Machine *machine, Register value)
{
    return store(machine, (Location){NULL, machine->general[X86_RSP].number -= 8}, 8, value);
}

/* Those without a ModRM byte. */
static bool step_short(Machine *machine)
{
    unsigned opcode = machine->instruction.opcode;
    Register *named = &machine->general[(opcode & 7) | (machine->instruction.rex & 1U) << 3];
    if ((opcode & ~7U) == 0xb8)
        return store(machine, (Location){named, 0}, operand_size(machine),
                     (Register){(uint64_t)immediate(machine)});
    if ((opcode & ~7U) == 0x50)
        return push(machine, *named);
    if (opcode != 0xc9) /* leave */
        return (opcode & ~7U) == 0x58 && pop(machine, named);
    machine->general[X86_RSP] = machine->general[RBP];
    return pop(machine, &machine->general[RBP]);
}

static bool step_general(Machine *machine)
{
    const X86Instruction *instruction = &machine->instruction;
    unsigned opcode = instruction->opcode;
    if (instruction->prefix)
        return instruction->prefix == 0xf3 && (opcode == 0xa5 || opcode == 0xab) &&
               repeat(machine, opcode == 0xa5);
    if (!instruction->modrm_offset)
        return step_short(machine);
    Location first = first_operand(machine, machine->general);
    Location second = second_operand(machine, machine->general);
    Location to = opcode & 2 ? first : second;
    Location from = opcode & 2 ? second : first;
    size_t size = operand_size(machine);
    Register right;
    switch (opcode) {
    case 0x89:
    case 0x8b:
        return move(machine, to, from, size);
    case 0x8d:
        return store(machine, first, size, (Register){second.address});
    case 0xc7:
        return store(machine, second, size, (Register){(uint64_t)immediate(machine)});
    case 0x81:
    case 0x83:
        return calculate(machine, instruction->modrm >> 3 & 7, second, (uint64_t)immediate(machine));
    default:
        return opcode < 0x40 && (opcode & 5) == 1 && load(machine, from, size, &right) &&
               calculate(machine, opcode >> 3, to, right.number);
    }
}

static bool step_vector(Machine *machine)
{
    Location first = first_operand(machine, machine->vector);
    Location second = second_operand(machine, machine->vector);
    Register half;
    switch (machine->instruction.prefix << 8 | machine->instruction.opcode) {
    case 0x10: /* movups, movaps, movdqa and movdqu */
    case 0x28:
    case 0x666f:
    case 0xf36f:
        return move(machine, first, second, 16);
    case 0x11:
    case 0x29:
    case 0x667f:
    case 0xf37f:
        return move(machine, second, first, 16);
    case 0x666e: /* movq */
        return move(machine, first, second_operand(machine, machine->general), operand_size(machine));
    case 0xf37e:
        return move(machine, first, second, 8);
    case 0x66d6:
        return move(machine, second, first, 8);
    case 0x16: /* movhps and punpcklqdq */
    case 0x666c:
        return load(machine, second, 8, &half) && memcpy(first.in->bytes + 8, half.bytes, 8);
    case 0x57: /* xorps and pxor */
    case 0x66ef:
        return first.in == second.in && store(machine, first, 8, (Register){0});
    default:
        return false;
    }
}

/* The only branch that is known is the stack protector's. */
static bool step_branch(Machine *machine, uint64_t at, bool canaries_match)
{
    enum { IF_EQUAL = 4, IF_NOT_EQUAL };
    unsigned condition = machine->instruction.opcode & 0xf;
    uint64_t target = x86_target(&machine->instruction, machine->code, at);
    machine->next = condition == IF_EQUAL ? target : machine->next;
    return canaries_match && target > at && (condition == IF_EQUAL || condition == IF_NOT_EQUAL);
}

static bool step(Machine *machine, uint64_t at)
{
    const X86Instruction *instruction = &machine->instruction;
    bool canaries_match = machine->canaries_match;
    machine->canaries_match = false;
    if (instruction->kind == X86_PADDING ||
        (instruction->map == 1 && instruction->opcode == 0x1e)) /* endbr64 */
        return true;
    if (instruction->kind == X86_BRANCH)
        return step_branch(machine, at, canaries_match);
    if (instruction->kind > X86_ADDRESS || instruction->vector_size || instruction->map > 1)
        return false;
    return instruction->map ? instruction->modrm_offset && step_vector(machine) : step_general(machine);
}

/* The function that the instruction before `next` calls or jumps to, or NULL. */
static const char *find_callee(const Machine *machine, uint64_t at)
{
    EACH_REFERENCE (reference, machine->image, machine->function)
        if (reference->site > at && reference->site < machine->next && reference->atom != NO_ATOM)
            return image_atom(machine->image, reference->atom)->symbol;
    return NULL;
}

static void end_call(Machine *machine)
{
    enum { CALLEE_SAVED = 0xf038 };
    machine->is_in_call = false;
    machine->calls++;
    spoil_registers(machine, CALLEE_SAVED);
}

/* They do not count among the calls, since one compiler uses them only for long tables. */
static bool call_library(Machine *machine, const char *callee)
{
    uint64_t to = machine_argument(machine, 0);
    bool is_done = (g_str_equal(callee, "memcpy") ? copy : clear)(machine, to, machine_argument(machine, 1),
                                                                  machine_argument(machine, 2));
    machine->calls--;
    end_call(machine);
    machine->general[X86_RAX].number = to;
    return is_done;
}

MachineStop machine_run(Machine *machine, const char **callee)
{
    const X86Instruction *instruction = &machine->instruction;
    if (machine->is_in_call)
        end_call(machine);
    while (!machine->has_jumped_away) {
        uint64_t at = machine->next;
        machine->code = at - machine->function->start < machine->function->size
                            ? image_decode(machine->image, at, &machine->instruction)
                            : NULL;
        if (!machine->code)
            return MACHINE_IS_STUCK;
        machine->next += instruction->length;
        if (instruction->kind == X86_RETURN)
            break;
        machine->has_jumped_away = instruction->kind == X86_JUMP || instruction->kind == X86_INDIRECT_JUMP;
        *callee = machine->has_jumped_away || x86_is_call(instruction) ? find_callee(machine, at) : NULL;
        machine->is_in_call = *callee && !word_in(*callee, "memcpy memset");
        if (machine->is_in_call)
            return MACHINE_CALLS;
        if (!(*callee ? call_library(machine, *callee) : step(machine, at)))
            return MACHINE_IS_STUCK;
    }
    return MACHINE_RETURNS;
}
