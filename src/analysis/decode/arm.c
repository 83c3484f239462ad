#include "analysis/decode/dialects.h"
#include "analysis/decode/sve.h"
#include "base/a64.h"
#include "base/cursor.h"
#include "core/match.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned bits_of(char letter)
{
    static const char letters[] = "bhsd";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? 8U << (found - letters) : 0;
}

// The first operand to have a dot is a vector, as in "v0.2d" or "z0.d", or one of its lanes: "v0.d[1]".
static void classify_arithmetic(struct instruction *instruction)
{
    static const char *const stems[] = {"fadd", "fsub",  "fmul",   "fnm",   "fdiv",  "fsqrt", "fmad",
                                        "fms",  "fml",   "fmin",   "fmax",  "frecp", "frint", "frsqrt",
                                        "fabd", "fcmla", "fscale", "fcadd", NULL};
    if (!instruction_is_one_of(instruction->mnemonic, stems))
        return;
    const char *operands = instruction->operands, *dot = strchr(operands, '.');
    char *letter = NULL;
    unsigned long lanes = dot ? strtoul(dot + 1, &letter, 10) : 0;
    bool is_vector = dot && letter[1] != '[';
    instruction->arithmetic = is_vector ? ARITHMETIC_VECTOR : ARITHMETIC_SCALAR;
    instruction->element_bits = bits_of(is_vector ? *letter : *operands);
    instruction->register_bits = (uint32_t)lanes * instruction->element_bits;
}

static void classify(struct instruction *instruction, uint32_t word)
{
    static const char *const divisions[] = {"fdiv", "fsqrt", "sdiv", "udiv", NULL};
    static const char *const jumps[] = {"b.", "cbz", "cbnz", "tbz", "tbnz", NULL};
    classify_arithmetic(instruction);
    instruction->divides = instruction_is_one_of(instruction->mnemonic, divisions);
    instruction->uses_memory =
        strstr(instruction->operands, " [") && !starts_with(instruction->mnemonic, "prf");
    const char *last_number = strrchr(instruction->operands, '#');
    if (last_number && (a64_is_jump(word) || instruction_is_one_of(instruction->mnemonic, jumps)))
        instruction->jump_target = strtoull(last_number + 1, NULL, 0);
}

struct instruction arm_decode(uint64_t address, const uint8_t *bytes, size_t size)
{
    struct instruction instruction = {address, .size = size < A64_BYTES ? 1 : A64_BYTES,
                                      .machine = EM_AARCH64};
    struct cursor in = cursor_over(bytes, size);
    uint32_t word = (uint32_t)cursor_uint(&in, A64_BYTES);
    if (!in.failed && (sve_spell(word, &instruction) || capstone_spell(bytes, size, &instruction)))
        classify(&instruction, word);
    else
        (void)snprintf(instruction.mnemonic, sizeof instruction.mnemonic, "(bad)");
    return instruction;
}
