#include "decode/speller.h"

#include <capstone/capstone.h>
#include <stdio.h>

bool sonde_spell_x86_64(const uint8_t *bytes, size_t size, struct instruction *instruction)
{
    static csh capstone;
    static cs_insn *found;
    if (!found && cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) == CS_ERR_OK)
        found = cs_malloc(capstone);
    uint64_t address = instruction->address;
    if (!found || !cs_disasm_iter(capstone, &bytes, &size, &address, found))
        return false;
    instruction->size = found->size;
    (void)snprintf(instruction->mnemonic, sizeof instruction->mnemonic, "%s", found->mnemonic);
    (void)snprintf(instruction->operands, sizeof instruction->operands, "%s", found->op_str);
    return true;
}
