/*
 * objdump -d -w -M intel FILE | compare_decoders FILE: checks the length decoder, at each instruction that
 * objdump lists, against objdump and against capstone. Prints each disagreement, then the counts.
 */
#include <capstone/capstone.h>
#include <stdio.h>

#include "core/image/image.h"

typedef struct {
    uint64_t address;
    unsigned length;
    const char *text;
} Listed;

static bool parse_line(char *line, Listed *listed)
{
    char *bytes = strchr(line, '\t');
    char *text = bytes ? strchr(bytes + 1, '\t') : NULL;
    if (!text)
        return false;
    *listed = (Listed){g_ascii_strtoull(line, NULL, 16), 0, g_strchomp(text + 1)};
    for (; bytes < text; bytes++)
        listed->length += g_ascii_isxdigit(*bytes);
    listed->length /= 2;
    return true;
}

static unsigned listed_access_size(const char *text)
{
    static const struct {
        const char *name;
        unsigned size;
    } widths[] = {{"ZMMWORD PTR [rip", 64}, {"YMMWORD PTR [rip", 32}, {"XMMWORD PTR [rip", 16},
                  {"TBYTE PTR [rip", 10},   {"QWORD PTR [rip", 8},    {"DWORD PTR [rip", 4},
                  {"WORD PTR [rip", 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
        if (strstr(text, widths[i].name))
            return widths[i].size;
    return 1;
}

static bool agrees_with_objdump(const X86Instruction *ours, const uint8_t *code, const Listed *listed)
{
    const char *comment = strstr(listed->text, "# ");
    if (ours->length != listed->length ||
        (ours->memory == X86_RIP_RELATIVE) != (strstr(listed->text, "[rip") != NULL))
        return false;
    if (ours->memory != X86_RIP_RELATIVE || !comment)
        return (ours->kind == X86_SYSTEM_CALL) == g_str_has_suffix(listed->text, "syscall");
    uint64_t target = listed->address + ours->length + (uint64_t)x86_field(code + ours->displacement_offset, 4);
    return target == g_ascii_strtoull(comment + 2, NULL, 16) &&
           x86_access_size(ours) >= listed_access_size(listed->text);
}

static bool agrees_with_capstone(const X86Instruction *ours, const uint8_t *code, csh capstone,
                                 const cs_insn *theirs)
{
    bool is_jump = cs_insn_group(capstone, theirs, CS_GRP_JUMP);
    bool is_call = cs_insn_group(capstone, theirs, CS_GRP_CALL);
    if (ours->length != theirs->size || x86_is_call(ours) != is_call)
        return false;
    if (x86_is_relative(ours))
        return (uint64_t)theirs->detail->x86.operands[0].imm == x86_target(ours, code, theirs->address);
    return is_jump == (ours->kind == X86_INDIRECT_JUMP);
}

int main(int count, char **arguments)
{
    g_autoptr(Image) image = count == 2 ? image_open(arguments[1], NULL) : NULL;
    csh capstone = 0;
    if (!image || cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) || cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON))
        return 2;
    cs_insn *theirs = cs_malloc(capstone);
    unsigned total = 0;
    unsigned by_capstone = 0;
    unsigned disagreements = 0;
    char line[1 << 14];
    for (Listed listed; fgets(line, sizeof line, stdin);) {
        uint32_t atom = parse_line(line, &listed) ? image_code_at(image, listed.address) : NO_ATOM;
        X86Instruction ours;
        const uint8_t *code = atom == NO_ATOM ? NULL : image_decode(image, listed.address, &ours);
        /* What lies between functions may be data. objdump joins fwait to the next instruction, and splits off
         * a stray REX. */
        if (atom == NO_ATOM || !image_atom(image, atom)->decoded || strstr(listed.text, "(bad)") ||
            g_str_has_prefix(listed.text, "rex") || (code && *code == 0x9b))
            continue;
        const uint8_t *bytes = code;
        size_t size = listed.length;
        uint64_t address = listed.address;
        bool capstone_knows = code && cs_disasm_iter(capstone, &bytes, &size, &address, theirs);
        total++;
        by_capstone += capstone_knows;
        if (code && agrees_with_objdump(&ours, code, &listed) &&
            (!capstone_knows || agrees_with_capstone(&ours, code, capstone, theirs)))
            continue;
        printf("%lx: %s\n", listed.address, listed.text);
        disagreements++;
    }
    printf("%u instructions, %u of them known to capstone, %u disagreements\n", total, by_capstone,
           disagreements);
    cs_free(theirs, 1);
    cs_close(&capstone);
    return disagreements || !by_capstone;
}
