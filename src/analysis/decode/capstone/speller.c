#include "analysis/decode/speller.h"

#include <capstone/capstone.h>
#include <stdio.h>

bool sonde_spell(const uint8_t *bytes, size_t size, struct instruction *instruction)
{
    static struct reader {
        cs_arch architecture;
        cs_mode mode;
        csh capstone;
        cs_insn *found;
    } readers[] = {{CS_ARCH_X86, CS_MODE_64}, {CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN}};
    struct reader *reader = &readers[instruction->machine == EM_AARCH64];
    if (!reader->found && cs_open(reader->architecture, reader->mode, &reader->capstone) == CS_ERR_OK)
        reader->found = cs_malloc(reader->capstone);
    uint64_t address = instruction->address;
    if (!reader->found || !cs_disasm_iter(reader->capstone, &bytes, &size, &address, reader->found))
        return false;
    instruction->size = reader->found->size;
    (void)snprintf(instruction->mnemonic, sizeof instruction->mnemonic, "%s", reader->found->mnemonic);
    (void)snprintf(instruction->operands, sizeof instruction->operands, "%s", reader->found->op_str);
    return true;
}
