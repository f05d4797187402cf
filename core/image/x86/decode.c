#include "core/image/x86/decode.h"

#include <string.h>

/*
 * What follows each opcode:
 *   .  nothing         b  8-bit immediate         w  16-bit immediate    z  16- or 32-bit immediate
 *   m  ModRM           B  ModRM and b             Z  ModRM and z         t  ModRM, and an immediate for test
 *   d  32-bit target   v  immediate up to 64 bits o  64-bit address      e  the operands of enter
 *   p  is a prefix     r  is REX                  V  is VEX or EVEX      x  is invalid
 *   c  ModRM that always names a register         W  ModRM and w         D  ModRM and a 32-bit immediate
 */
static const char one_byte_shapes[] = "mmmmbzxxmmmmbzxx"
                                      "mmmmbzxxmmmmbzxx"
                                      "mmmmbzpxmmmmbzpx"
                                      "mmmmbzpxmmmmbzpx"
                                      "rrrrrrrrrrrrrrrr"
                                      "................"
                                      "xxVmppppzZbB...."
                                      "bbbbbbbbbbbbbbbb"
                                      "BZxBmmmmmmmmmmmm"
                                      "..........x....."
                                      "oooo....bz......"
                                      "bbbbbbbbvvvvvvvv"
                                      "BBw.VVBZe.w..bx."
                                      "mmmmxxx.mmmmmmmm"
                                      "bbbbbbbbddxb...."
                                      "p.pp..tt......mm";

static const char two_byte_shapes[] = "mmmmx.....x.xm.B"
                                      "mmmmmmmmmmmmmmmm"
                                      "ccccxxxxmmmmmmmm"
                                      "......x.xxxxxxxx"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "BBBBmmm.mmxxmmmm"
                                      "dddddddddddddddd"
                                      "mmmmmmmmmmmmmmmm"
                                      "...mBmmm...mBmmm"
                                      "mmmmmmmmmmBmmmmm"
                                      "mmBmBBBm........"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm";

enum { LONGEST = 15, READ_AHEAD = 32, REX_W = 8, REX_X = 2, REX_B = 1 };

static unsigned modrm_reg(const X86Instruction *instruction)
{
    return instruction->modrm >> 3 & 7;
}

static char shape_in_map(const X86Instruction *instruction)
{
    switch (instruction->map) {
    case 1:
        if (instruction->opcode == 0x78 && instruction->prefix && !instruction->vector_size)
            return 'W'; /* extrq, insertq */
        if (instruction->vector_size && (instruction->opcode == 0x7a || instruction->opcode == 0x7b))
            return 'm';
        return two_byte_shapes[instruction->opcode];
    case 2:
    case 5:
    case 6:
    case 9:
        return 'm';
    case 3:
    case 8:
        return 'B';
    case 10:
        return 'D';
    default:
        return 'x';
    }
}

/* Reads a VEX, EVEX or XOP prefix and returns its length. */
static unsigned read_vector_prefix(const uint8_t *code, X86Instruction *instruction)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    bool is_short = code[0] == 0xc5;
    bool is_evex = code[0] == 0x62;
    uint8_t details = code[is_short ? 1 : 2];
    instruction->map = (uint8_t)(is_short ? 1 : code[1] & (is_evex ? 7 : 31));
    instruction->prefix = prefixes[details & 3];
    instruction->rex = is_short ? 0 : (uint8_t)((details & 0x80 ? REX_W : 0) | (~code[1] >> 5 & 7));
    instruction->vector_size = (uint8_t)(16 << (is_evex ? code[3] >> 5 & 3 : details >> 2 & 1));
    return is_short ? 2 : 3U + is_evex;
}

static unsigned read_modrm(const uint8_t *code, unsigned at, X86Instruction *instruction)
{
    instruction->modrm_offset = (uint8_t)at;
    instruction->modrm = code[at++];
    unsigned mod = instruction->modrm >> 6;
    unsigned rm = instruction->modrm & 7;
    if (mod == 3)
        return at;
    if (rm == 4)
        instruction->sib = code[at++];

    if (mod == 2) {
        instruction->memory = X86_INDEXED;
    } else if (mod == 0 && rm == 5) {
        instruction->memory = X86_RIP_RELATIVE;
    } else if (mod == 0 && rm == 4 && (instruction->sib & 7) == 5) {
        bool has_index =
            (instruction->sib >> 3 & 7) != 4 || instruction->rex & REX_X || instruction->vector_size;
        bool is_plain_vector =
            instruction->vector_size && instruction->sib == 0x25 && !(instruction->rex & REX_X);
        instruction->memory = has_index && !is_plain_vector ? X86_INDEXED : X86_ABSOLUTE;
    }
    instruction->displacement_offset = (uint8_t)at;
    instruction->displacement_size = instruction->memory ? 4 : (uint8_t)mod;
    return at + instruction->displacement_size;
}

static X86Kind one_byte_kind(const uint8_t *code, const X86Instruction *instruction)
{
    switch (instruction->opcode) {
    case 0x8d:
        return X86_ADDRESS;
    case 0x90:
        return instruction->rex & REX_B || instruction->prefix == 0xf3 ? X86_PLAIN : X86_PADDING;
    case 0xc2:
    case 0xc3:
    case 0xca:
    case 0xcb:
    case 0xcf:
        return X86_RETURN;
    case 0xc7:
        return instruction->modrm == 0xf8 ? X86_SHORT_BRANCH : X86_PLAIN;
    case 0xcc:
    case 0xf4:
        return X86_TRAP;
    case 0xcd:
        return code[instruction->immediate_offset] == 0x80 ? X86_OLD_SYSTEM_CALL : X86_PLAIN;
    case 0xe8:
        return X86_CALL;
    case 0xe9:
    case 0xeb:
        return X86_JUMP;
    case 0xff:
        if (modrm_reg(instruction) / 2 == 1)
            return X86_INDIRECT_CALL;
        return modrm_reg(instruction) / 2 == 2 ? X86_INDIRECT_JUMP : X86_PLAIN;
    default:
        if (instruction->opcode >> 4 == 7)
            return X86_BRANCH;
        return (instruction->opcode & 0xfc) == 0xe0 ? X86_SHORT_BRANCH : X86_PLAIN;
    }
}

static X86Kind two_byte_kind(uint8_t opcode)
{
    switch (opcode) {
    case 0x05:
        return X86_SYSTEM_CALL;
    case 0x0b:
    case 0xb9:
        return X86_TRAP;
    case 0x1f:
        return X86_PADDING;
    case 0x34:
        return X86_OLD_SYSTEM_CALL;
    case 0xa2:
        return X86_CPUID;
    default:
        return opcode >> 4 == 8 ? X86_BRANCH : X86_PLAIN;
    }
}

static unsigned immediate_size(char shape, bool narrow, const X86Instruction *instruction)
{
    unsigned word = narrow && !(instruction->rex & REX_W) ? 2 : 4;
    switch (shape) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
    case 'W':
        return 2;
    case 'e':
        return 3;
    case 'd':
    case 'D':
        return 4;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return instruction->rex & REX_W ? 8 : word;
    case 't':
        if (modrm_reg(instruction) > 1)
            return 0;
        return instruction->opcode & 1 ? word : 1;
    default:
        return 0;
    }
}

/* May read READ_AHEAD bytes, whatever the instruction's length. */
static bool decode_unchecked(const uint8_t *code, X86Instruction *instruction)
{
    *instruction = (X86Instruction){0};
    bool narrow = false;
    bool short_address = false;
    unsigned at = 0;
    char shape = one_byte_shapes[code[0]];
    for (; (shape == 'p' || shape == 'r') && at < LONGEST; shape = one_byte_shapes[code[++at]]) {
        instruction->rex = shape == 'r' ? code[at] : 0;
        narrow |= code[at] == 0x66;
        short_address |= code[at] == 0x67;
        if (code[at] == 0xf2 || code[at] == 0xf3 || (code[at] == 0x66 && !instruction->prefix))
            instruction->prefix = code[at];
    }

    if (code[at] == 0x0f) {
        at++;
        instruction->map = code[at] == 0x38 ? 2 : 1 + 2 * (code[at] == 0x3a);
        at += instruction->map > 1;
    } else if (shape == 'V' || (code[at] == 0x8f && code[at + 1] & 0x18)) {
        at += read_vector_prefix(code + at, instruction);
    }
    instruction->opcode = code[at++];
    if (instruction->map || instruction->vector_size)
        shape = shape_in_map(instruction);

    if (shape == 'm' || shape == 't' || (shape >= 'A' && shape <= 'Z')) {
        at = read_modrm(code, at, instruction);
    } else if (shape == 'o') {
        instruction->memory = X86_ABSOLUTE;
        instruction->displacement_offset = (uint8_t)at;
        instruction->displacement_size = short_address ? 4 : 8;
        at += instruction->displacement_size;
    } else if (shape == 'c') {
        at++;
    }
    instruction->immediate_offset = (uint8_t)at;
    instruction->immediate_size = (uint8_t)immediate_size(shape, narrow, instruction);
    instruction->length = (uint8_t)(at + instruction->immediate_size);

    if (!instruction->vector_size && instruction->map <= 1)
        instruction->kind =
            (uint8_t)(instruction->map ? two_byte_kind(instruction->opcode) : one_byte_kind(code, instruction));
    return shape != 'x' && shape != 'p' && shape != 'r' && instruction->length <= LONGEST;
}

bool x86_decode(const uint8_t *code, size_t size, X86Instruction *instruction)
{
    if (size >= READ_AHEAD)
        return decode_unchecked(code, instruction);
    uint8_t padded[READ_AHEAD] = {0};
    memcpy(padded, code, size);
    return decode_unchecked(padded, instruction) && instruction->length <= size;
}

int64_t x86_field(const uint8_t *bytes, unsigned size)
{
    uint64_t value = 0;
    if (size == 1)
        return (int8_t)*bytes;
    if (size == 4)
        memcpy(&value, bytes, 4); /* the usual size, without a call */
    else
        memcpy(&value, bytes, size);
    unsigned unused = 64 - 8 * size;
    return (int64_t)(value << unused) >> unused;
}

static unsigned x87_access_size(const X86Instruction *instruction)
{
    static const uint8_t sizes[8][8] = {{4, 4, 4, 4, 4, 4, 4, 4}, {4, 4, 4, 4, 28, 2, 28, 2},
                                        {4, 4, 4, 4, 4, 4, 4, 4}, {4, 4, 4, 4, 10, 10, 10, 10},
                                        {8, 8, 8, 8, 8, 8, 8, 8}, {8, 8, 8, 8, 108, 8, 108, 2},
                                        {2, 2, 2, 2, 2, 2, 2, 2}, {2, 2, 2, 2, 10, 8, 10, 8}};
    return sizes[instruction->opcode & 7][modrm_reg(instruction)];
}

static bool opcode_in(const X86Instruction *instruction, const char *opcodes)
{
    return instruction->opcode && strchr(opcodes, instruction->opcode);
}

static unsigned two_byte_access_size(const X86Instruction *instruction, unsigned integer, unsigned vector)
{
    uint8_t prefix = instruction->prefix;
    if (opcode_in(instruction, "\x10\x11\x2c\x2d\x51\x52\x53\x58\x59\x5a\x5c\x5d\x5e\x5f\xc2") && prefix > 0x66)
        return prefix == 0xf3 ? 4 : 8; /* scalar floating point */
    if (opcode_in(instruction, "\x2e\x2f"))
        return prefix ? 8 : 4;
    if (opcode_in(instruction, "\x12\x13\x16\x17\x7e\xd6") && (prefix != 0xf3 || instruction->opcode == 0x7e) &&
        vector == 16)
        return 8; /* half a register */
    if (opcode_in(instruction, "\x6e") || (opcode_in(instruction, "\x2a") && prefix > 0x66))
        return instruction->rex & REX_W ? 8 : 4;
    if (opcode_in(instruction, "\xb6\xbe\xb7\xbf\xc4"))
        return opcode_in(instruction, "\xb6\xbe") ? 1 : 2;
    if (!instruction->vector_size && (instruction->opcode >> 4 == 4 || instruction->opcode == 0xaf))
        return integer;
    return instruction->opcode == 0xae && modrm_reg(instruction) / 2 != 1 ? 512 : vector;
}

unsigned x86_access_size(const X86Instruction *instruction)
{
    unsigned integer = instruction->rex & REX_W ? 8 : 4U >> (instruction->prefix == 0x66);
    unsigned vector = instruction->vector_size ? instruction->vector_size : 16;
    uint8_t opcode = instruction->opcode;
    if (instruction->map == 1)
        return two_byte_access_size(instruction, integer, vector);
    if (instruction->map == 2 && instruction->vector_size) {
        if (opcode_in(instruction, "\x18\x58\x19\x59")) /* broadcasts */
            return opcode & 1 ? 8 : 4;
        if (opcode_in(instruction, "\x99\x9b\x9d\x9f\xa9\xab\xad\xaf\xb9\xbb\xbd\xbf")) /* scalar FMA */
            return instruction->rex & REX_W ? 8 : 4;
    }
    if (instruction->map)
        return vector;
    if (opcode >> 3 == 0xd8 >> 3)
        return x87_access_size(instruction);
    if (opcode == 0xff || opcode == 0x8f)
        return 10;
    if (opcode_in(instruction, "\x63\x8c\x8e"))
        return 4;
    return opcode & 1 ? integer : 1;
}

bool x86_only_loads(const X86Instruction *instruction)
{
    uint8_t opcode = instruction->opcode;
    unsigned extension = instruction->modrm >> 3 & 7;
    if (instruction->map == 1) /* moves to a register, conditional moves, arithmetic on floats */
        return opcode_in(instruction, "\x10\x12\x16\x28\x2a\x2e\x2f\x6e\x6f\xaf\xb6\xb7\xbe\xbf") ||
               opcode >> 4 == 4 || opcode >> 4 == 5 || (opcode == 0x7e && instruction->prefix == 0xf3);
    if (instruction->map)
        return false;
    return (opcode < 0x40 && (opcode & 6) == 2) ||
           opcode_in(instruction, "\x38\x39\x63\x69\x6b\x84\x85\x8a\x8b") ||
           (opcode_in(instruction, "\x80\x81\x83") && extension == 7) ||               /* cmp */
           (opcode_in(instruction, "\xf6\xf7") && extension != 2 && extension != 3) || /* all but not and neg */
           (opcode == 0xff && extension > 1);
}

bool x86_only_stores(const X86Instruction *instruction)
{
    if (instruction->map == 1)
        return opcode_in(instruction, "\x11\x13\x17\x29\x7f\xd6") || instruction->opcode >> 4 == 9; /* setcc */
    return !instruction->map && opcode_in(instruction, "\x88\x89\xc6\xc7");
}

bool x86_stores_into_field(const X86Instruction *instruction)
{
    unsigned mode = instruction->modrm >> 6;
    unsigned base = (instruction->modrm & 7) == 4 ? instruction->sib & 7U : instruction->modrm & 7U;
    return x86_only_stores(instruction) && (mode == 1 || mode == 2) &&
           (instruction->rex & REX_B || (base != 4 && base != 5));
}

int x86_moved_register(const X86Instruction *instruction)
{
    if (!instruction->map && instruction->opcode == 0x89 && instruction->modrm >> 6 == 3)
        return (instruction->modrm & 7) | (instruction->rex & REX_B ? 8 : 0);
    bool loads = !instruction->map && opcode_in(instruction, "\x63\x8b\x8d");
    return loads ? (instruction->modrm >> 3 & 7) | (instruction->rex & 4) << 1 : -1;
}

int64_t x86_stack_growth(const X86Instruction *instruction, const uint8_t *code)
{
    uint8_t opcode = instruction->map ? 0 : instruction->opcode;
    if (opcode >> 3 == 0x50 >> 3 || opcode == 0x68 || opcode == 0x6a ||
        (opcode == 0xff && (instruction->modrm >> 3 & 7) == 6))
        return 8;
    if (opcode >> 3 == 0x58 >> 3)
        return -8;
    if ((opcode != 0x81 && opcode != 0x83) || instruction->rex & REX_B ||
        (instruction->modrm != 0xc4 && instruction->modrm != 0xec))
        return 0;
    return x86_field(code + instruction->immediate_offset, instruction->immediate_size) *
           (instruction->modrm == 0xec ? 1 : -1);
}

int x86_constant_register(const X86Instruction *instruction)
{
    if (instruction->map || instruction->opcode >> 3 != 0xb8 >> 3 || instruction->immediate_size != 4)
        return -1;
    return (instruction->opcode & 7) | (instruction->rex & REX_B ? 8 : 0);
}

bool x86_loads_argument(const X86Instruction *instruction)
{
    enum { ARGUMENTS = 0x3c7, XOR = 0x31 }; /* %rax, %rcx, %rdx, %rsi, %rdi, %r8 and %r9 */
    int target = x86_moved_register(instruction);
    if (!instruction->map && instruction->opcode == XOR && instruction->modrm >> 6 == 3)
        target = (instruction->modrm & 7) | (instruction->rex & REX_B ? 8 : 0);
    if (!instruction->map && instruction->opcode >> 3 == 0xb8 >> 3)
        target = (instruction->opcode & 7) | (instruction->rex & REX_B ? 8 : 0);
    return target >= 0 && ARGUMENTS >> target & 1;
}
