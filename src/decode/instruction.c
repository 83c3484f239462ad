#include "decode/instruction.h"

#include "decode/avx.h"
#include "decode/speller.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

static __typeof__(sonde_spell_x86_64) *capstone_spell;

static struct error *load_capstone(void)
{
    void *library = capstone_spell ? NULL : dlopen(SPELLER_PATH, RTLD_LAZY);
    if (library)
        capstone_spell = (__typeof__(capstone_spell))dlsym(library, SPELLER_SYMBOL);
    return capstone_spell ? NULL : error_new("cannot load the disassembler: %s", dlerror());
}

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts != NULL;
}

// Such a mnemonic ends in two letters: packed or scalar, then half, single or double.
static void classify_arithmetic(struct instruction *instruction)
{
    static const char *const x87_stems[] = {"fadd", "fsub", "fmul", "fdiv", "fsqrt", NULL};
    static const char *const stems[] = {"add",   "sub",   "mul",    "div",    "sqrt",   "rsqrt", "rcp",
                                        "min",   "max",   "hadd",   "hsub",   "dp",     "round", "rndscale",
                                        "fmadd", "fmsub", "fnmadd", "fnmsub", "scalef", NULL};
    const char *name = instruction->mnemonic + (instruction->mnemonic[0] == 'v');
    const char *type = name + MAX(strlen(name), 2) - 2;
    if (starts_with_any(name, x87_stems)) {
        instruction->arithmetic = ARITHMETIC_SCALAR;
        instruction->element_bits = 80;
    } else if (starts_with_any(name, stems) && strchr("ps", type[0]) && strchr("hsd", type[1])) {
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
    instruction->divides = starts_with_any(name, divisions);
    instruction->uses_memory = strchr(operands, '[') && !starts_with_any(name, mere_addresses);
    if (name[0] == 'j')
        instruction->jump_target = strtoull(operands, NULL, 0);
}

static struct instruction decode_one(uint64_t address, const uint8_t *bytes, size_t size)
{
    struct instruction plain = {address, .size = 1, .mnemonic = "(bad)"}, full = {address};
    bool is_avx = avx_spell(bytes, size, &plain), is_known = capstone_spell(bytes, size, &full);
    classify(&plain);
    classify(&full);
    bool is_misread = is_avx && (full.size != plain.size ||
                                 (plain.arithmetic && (plain.arithmetic != full.arithmetic ||
                                                       plain.register_bits != full.register_bits)));
    return is_known && !is_misread ? full : plain;
}

struct error *instructions_decode(uint32_t machine, uint64_t address, const void *bytes, size_t size,
                                  instruction_list *instructions)
{
    if (machine != EM_X86_64)
        return error_new("only x86-64 code can be disassembled, and this is for ELF machine %u", machine);
    struct error *err = load_capstone();
    for (size_t at = 0; at < size && !err;) {
        struct instruction instruction = decode_one(address + at, (const uint8_t *)bytes + at, size - at);
        VEC_PUSH(instructions, instruction);
        at += instruction.size;
    }
    return err;
}
