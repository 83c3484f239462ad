#include "analysis/decode/avx.h"
#include "analysis/decode/dialects.h"

#include <stdlib.h>
#include <string.h>

// Such a mnemonic ends in two letters: packed or scalar, then half, single or double.
static void classify_arithmetic(struct instruction *instruction)
{
    static const char *const x87_stems[] = {"fadd", "fsub", "fmul", "fdiv", "fsqrt", NULL};
    static const char *const stems[] = {"add",   "sub",   "mul",    "div",    "sqrt",   "rsqrt", "rcp",
                                        "min",   "max",   "hadd",   "hsub",   "dp",     "round", "rndscale",
                                        "fmadd", "fmsub", "fnmadd", "fnmsub", "scalef", NULL};
    const char *name = instruction->mnemonic + (instruction->mnemonic[0] == 'v');
    const char *type = name + MAX(strlen(name), 2) - 2;
    if (instruction_is_one_of(name, x87_stems)) {
        instruction->arithmetic = ARITHMETIC_SCALAR;
        instruction->element_bits = 80;
    } else if (instruction_is_one_of(name, stems) && strchr("ps", type[0]) && strchr("hsd", type[1])) {
        instruction->arithmetic = type[0] == 'p' ? ARITHMETIC_VECTOR : ARITHMETIC_SCALAR;
        instruction->element_bits = type[1] == 'h' ? 16 : type[1] == 's' ? 32 : 64;
    }
}

static void classify(struct instruction *instruction)
{
    static const char *const divisions[] = {"div", "idiv", "fdiv", "vdiv", "sqrt", "fsqrt", "vsqrt", NULL};
    static const char *const mere_addresses[] = {"lea", "nop", NULL};
    const char *name = instruction->mnemonic, *operands = instruction->operands;
    classify_arithmetic(instruction);
    instruction->register_bits = strstr(operands, "zmm")   ? 512
                                 : strstr(operands, "ymm") ? 256
                                 : strstr(operands, "xmm") ? 128
                                                           : 0;
    instruction->divides = instruction_is_one_of(name, divisions);
    instruction->uses_memory = strchr(operands, '[') && !instruction_is_one_of(name, mere_addresses);
    if (name[0] == 'j')
        instruction->jump_target = strtoull(operands, NULL, 0);
}

struct instruction x86_decode(uint64_t address, const uint8_t *bytes, size_t size)
{
    struct instruction plain = {address, .size = 1, .machine = EM_X86_64, .mnemonic = "(bad)"};
    struct instruction full = {address, .machine = EM_X86_64};
    bool is_avx = avx_spell(bytes, size, &plain), is_known = capstone_spell(bytes, size, &full);
    classify(&plain);
    classify(&full);
    bool is_misread = is_avx && (full.size != plain.size ||
                                 (plain.arithmetic && (plain.arithmetic != full.arithmetic ||
                                                       plain.register_bits != full.register_bits)));
    return is_known && !is_misread ? full : plain;
}
