#include "core/image/x86/print.h"

#include "core/base/base.h"

#include <capstone/capstone.h>

char *x86_print(const uint8_t *code, size_t size, uint64_t address)
{
    static csh handle;
    if (!handle && cs_open(CS_ARCH_X86, CS_MODE_64, &handle) == CS_ERR_OK)
        cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    cs_insn *instruction = NULL;
    if (!handle || !cs_disasm(handle, code, size, address, 1, &instruction))
        return g_strdup("(an instruction that capstone does not know)");
    char *text = g_strchomp(g_strdup_printf("%-7s %s", instruction->mnemonic, instruction->op_str));
    cs_free(instruction, 1);
    return text;
}
