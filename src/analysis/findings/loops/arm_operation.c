// Reads aarch64 instructions from their text.
#include "analysis/findings/loops/operation.h"

#include "base/compiler.h"
#include "core/match.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPERANDS = 5, STACK_POINTER = 32 };

struct operands {
    struct operand of[MOST_OPERANDS]; // those before any address
    size_t count;
};

// 0 for a word that names none, and for the zero register.
static unsigned register_at(const char *word)
{
    if (starts_with(word, "sp"))
        return STACK_POINTER;
    if (!*word || !isdigit((unsigned char)word[1]))
        return 0;
    unsigned number = strtoul(word + 1, NULL, 10) % 32;
    return strchr("xw", *word) ? 1 + number : strchr("bhsdqvz", *word) ? FIRST_VECTOR + number : 0;
}

// A register or a number, which a shift may follow, as in "x1, lsl #3".
static const char *read_operand(const char *text, struct operand *operand)
{
    static const char *const shifts[] = {"lsl", "sxt", "uxt", NULL};
    text += strspn(text, ", {[");
    *operand = (struct operand){register_at(text), .scale = 1};
    if (*text == '#')
        operand->number = (int32_t)strtoull(text + 1, NULL, 0);
    text += strcspn(text, ",");
    if (*text && instruction_is_one_of(text + strspn(text, ", "), shifts)) {
        text += 1 + strcspn(text + 1, "#,");
        operand->scale <<= *text == '#' ? strtoul(text + 1, NULL, 0) % 16 : 0;
        operand->number *= operand->scale;
        text += strcspn(text, ",");
    }
    return text;
}

static unsigned access_bytes(const struct instruction *instruction, const struct operands *operands,
                             const struct operand *address)
{
    const char *first = instruction->operands, *letters = "bhsdq", *dot = strchr(first, '.');
    if (*first == '{' && dot) {
        bool is_one_element =
            address->index >= FIRST_VECTOR || strstr(first, "}[") || strchr(instruction->mnemonic, 'r');
        const char *element = strchr(letters, dot[1 + strspn(dot + 1, "0123456789")]);
        if (is_one_element)
            return element ? 1U << (element - letters) : 1;
        return first[1] == 'z' ? CACHE_LINE_BYTES
                               : 16 * (unsigned)operands->count; // SVE's length is not known
    }
    char suffix = instruction->mnemonic[strlen(instruction->mnemonic) - 1];
    const char *size = strchr(letters, strchr("bh", suffix)             ? suffix
                                       : *first == 'w' || suffix == 'w' ? 's'
                                                                        : *first);
    return (size ? 1U << (size - letters) : 8) * (unsigned)operands->count;
}

// "[base, offset]", which "!" or another offset follows if the base moves.
static void read_access(const struct instruction *instruction, const char *text,
                        const struct operands *operands, struct operation *operation)
{
    struct operand base, offset = {.scale = 1};
    const char *end = text + strcspn(text, "]");
    text = read_operand(text, &base);
    if (*text)
        read_operand(text, &offset);
    bool moves_after = *end && end[1] == ',';
    if (moves_after || (*end && end[1] == '!')) {
        operation->stepped = base.base;
        operation->step = offset;
    }
    operation->memory =
        moves_after ? base : (struct operand){base.base, offset.base, offset.scale, offset.number};
    operation->memory.bytes = access_bytes(instruction, operands, &operation->memory);
    operation->source = operation->memory;
    operation->stores = instruction->mnemonic[0] == 's';
    operation->loads = operation->copies = !operation->stores;
    for (size_t i = 0; operation->loads && i < MIN(operands->count, COUNT_OF(operation->targets)); i++)
        operation->targets[i] = operands->of[i].base;
}

static void read_computation(const struct instruction *instruction, const struct operands *operands,
                             struct operation *operation)
{
    static const char *const readers[] = {"cmp", "cmn", "tst", "ccm", "fcmp", "fccmp", "prf", NULL};
    static const char *const copiers[] = {"mov", "fmov", NULL}, *const adders[] = {"add", "sub", NULL};
    static const char *const sums[] = {"fadd", "fsub", "fmin", "fmax", "fmla", "fmls", NULL};
    static const char *const fused[] = {"fmadd", "fmsub", NULL};
    const struct operand *of = operands->of;
    const char *name = instruction->mnemonic;
    if (operation->is_odd || instruction_is_one_of(name, readers))
        return;
    operation->copies = instruction_is_one_of(name, copiers);
    operation->accumulates =
        instruction_is_one_of(name, sums) || (instruction_is_one_of(name, fused) && of[3].base == of[0].base);
    bool adds = instruction_is_one_of(name, adders) && of[0].base < FIRST_VECTOR;
    if (adds && (of[0].base == of[1].base || of[0].base == of[2].base)) {
        operation->stepped = of[0].base;
        operation->step = of[of[0].base == of[1].base ? 2 : 1];
    } else {
        operation->targets[0] = of[0].base;
    }
}

struct operation arm_operation(const struct instruction *instruction)
{
    static const char *const calls[] = {"bl", NULL}, *const odd[] = {"br", "ret", "(", "sve", NULL};
    static const char *const merging[] = {"fml", "fnml", "ml", "ins", "bit", "bif", "bsl", NULL};
    const char *name = instruction->mnemonic, *text = instruction->operands;
    struct operation operation = {.calls = instruction_is_one_of(name, calls),
                                  .is_odd = instruction->jump_target || instruction_is_one_of(name, odd)};
    struct operands operands = {0};
    while (*text && !starts_with(text, ", [") && operands.count < MOST_OPERANDS)
        text = read_operand(text, &operands.of[operands.count++]);
    operation.source = operands.of[MAX(operands.count, 1) - 1];
    if (instruction->uses_memory)
        read_access(instruction, text, &operands, &operation);
    else if (!operation.calls)
        read_computation(instruction, &operands, &operation);

    bool overwrites = operation.targets[0] && !instruction_is_one_of(name, merging);
    for (size_t i = operation.loads ? operands.count : overwrites; i < operands.count; i++)
        if (operands.of[i].base >= FIRST_VECTOR)
            operation.vectors_read |= 1U << (operands.of[i].base - FIRST_VECTOR);
    return operation;
}

enum register_use arm_register_use(const struct instruction *instruction)
{
    enum { FRAME_POINTER = 1 + 29, FIRST_SPARE = 1 + 21 };
    struct operation operation = arm_operation(instruction);
    unsigned target = operation.targets[0], base = operation.memory.base;
    if ((target >= FIRST_SPARE && target < FRAME_POINTER) || target >= FIRST_VECTOR + 8 ||
        instruction->arithmetic == ARITHMETIC_VECTOR)
        return USE_SPARE;
    return (base == STACK_POINTER || base == FRAME_POINTER) && instruction->mnemonic[2] != 'p' ? USE_FRAME
                                                                                               : USE_OTHER;
}
