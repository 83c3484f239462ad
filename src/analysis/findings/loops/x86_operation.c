// Reads x86-64 instructions from their text, in Intel's syntax.
#include "analysis/findings/loops/operation.h"

#include "base/compiler.h"
#include "core/match.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { RAX = 1, RDX = 4, MOST_OPERANDS = 4 };

// 0 for a word that names none.
static unsigned register_at(const char *word, size_t length)
{
    static const char names[] = "axbxcxdxsidibpsp";
    if (length > 3 && starts_with(word + 1, "mm"))
        return FIRST_VECTOR + strtoul(word + 3, NULL, 10) % 32;
    if (*word == 'r' && isdigit((unsigned char)word[1]))
        return 1 + strtoul(word + 1, NULL, 10) % 16;
    const char *stem = word + (length == 3 && strchr("re", *word));
    for (unsigned i = 0; i < 8 && length >= 2 && length <= 3; i++)
        if (stem[0] == names[2 * i] && (stem[1] == names[2 * i + 1] || (i < 4 && strchr("lh", stem[1]))))
            return 1 + i;
    return 0;
}

static struct operand read_operand(const char *text, const char *end)
{
    static const char *const widths[] = {"byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword"};
    struct operand operand = {.scale = 1};
    const char *bracket = memchr(text, '[', (size_t)(end - text));
    for (size_t i = 0; bracket && i < COUNT_OF(widths); i++)
        operand.bytes = starts_with(text, widths[i]) ? 1U << i : operand.bytes ?: 1;
    long sign = 1;
    for (const char *at = bracket ?: text; at < end && *at != '{';) {
        size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789");
        if (!length)
            sign = *at == '-' ? -1 : sign;
        else if (isdigit((unsigned char)*at) && at > text && at[-1] == '*')
            operand.scale = strtol(at, NULL, 0) % 16;
        else if (isdigit((unsigned char)*at))
            operand.number = sign * (int32_t)strtoull(at, NULL, 0);
        else
            *(operand.base || at[length] == '*' ? &operand.index : &operand.base) = register_at(at, length);
        at += MAX(length, 1);
    }
    return operand;
}

struct operands {
    struct operand of[MOST_OPERANDS];
    size_t count;
};

static struct operands operands_of(const struct instruction *instruction)
{
    struct operands operands = {0};
    for (const char *at = instruction->operands; *at && operands.count < MOST_OPERANDS;) {
        const char *end = at + strcspn(at, ",");
        operands.of[operands.count++] = read_operand(at, end);
        at = end + strspn(end, ", ");
    }
    return operands;
}

static bool is_named(const struct instruction *instruction, const char *start)
{
    return starts_with(instruction->mnemonic + (instruction->mnemonic[0] == 'v'), start);
}

static bool writes_first_operand(const struct instruction *instruction)
{
    static const char *const readers[] = {"cmp", "test", "ucomi",    "comi", "j",
                                          "nop", "push", "prefetch", "call"};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (is_named(instruction, readers[i]))
            return false;
    return !instruction->divides || instruction->arithmetic;
}

// Whether an instruction needs what a vector register held before it.
static bool reads_vector(const struct instruction *instruction, const struct operands *operands, unsigned id)
{
    const struct operand *of = operands->of;
    if (strstr(instruction->mnemonic, "xor") && of[operands->count - 1].base == of[operands->count == 3].base)
        return false;
    bool is_move = is_named(instruction, "mov"), converts = is_named(instruction, "cvt");
    bool overwrites = is_move || converts || is_named(instruction, "sqrt") ||
                      (instruction->mnemonic[0] == 'v' && !is_named(instruction, "f"));
    size_t from = converts && operands->count == 3 ? 2 : overwrites && writes_first_operand(instruction);
    for (size_t i = from; i < operands->count; i++)
        if (!of[i].bytes && of[i].base == id)
            return true;
    return false;
}

static bool accumulates(const struct instruction *instruction)
{
    return is_named(instruction, "add") || is_named(instruction, "sub") || is_named(instruction, "min") ||
           is_named(instruction, "max") || strstr(instruction->mnemonic, "madd231");
}

static void find_writes(const struct instruction *instruction, const struct operands *operands,
                        struct operation *operation)
{
    const struct operand *first = &operands->of[0];
    unsigned target = writes_first_operand(instruction) && !first->bytes ? first->base : 0;
    bool counts = is_named(instruction, "inc") || is_named(instruction, "dec");
    if ((instruction->divides && !instruction->arithmetic) || operation->calls ||
        is_named(instruction, "cdq") || is_named(instruction, "cqo")) {
        operation->targets[0] = RAX;
        operation->targets[1] = RDX;
    } else if (target < FIRST_VECTOR &&
               (counts || is_named(instruction, "add") || is_named(instruction, "sub"))) {
        operation->stepped = target;
        operation->step = counts ? (struct operand){.number = 1} : operands->of[1];
    } else {
        operation->targets[0] = target;
    }
}

struct operation x86_operation(const struct instruction *instruction)
{
    struct operands operands = operands_of(instruction);
    struct operation operation = {.source = operands.of[MAX(operands.count, 1) - 1],
                                  .copies = is_named(instruction, "mov"),
                                  .accumulates = accumulates(instruction),
                                  .calls = is_named(instruction, "call"),
                                  .is_odd = strchr("j(f", instruction->mnemonic[0])};
    for (size_t i = 0; instruction->uses_memory && i < operands.count; i++)
        if (operands.of[i].bytes)
            operation.memory = operands.of[i];
    operation.stores = operation.memory.bytes && operands.of[0].bytes && writes_first_operand(instruction);
    operation.loads = operation.memory.bytes && operation.source.bytes;
    find_writes(instruction, &operands, &operation);
    for (unsigned id = FIRST_VECTOR; operands.count && id < REGISTERS; id++)
        operation.vectors_read |= (uint32_t)reads_vector(instruction, &operands, id) << (id - FIRST_VECTOR);
    return operation;
}

enum register_use x86_register_use(const struct instruction *instruction)
{
    static const char *const spare[] = {"r10", "r11", "r13", "r14", "r15", "mm8", "mm9", "ymm", "zmm"};
    if (starts_with(instruction->operands, "rbp, ") && strcmp(instruction->operands, "rbp, rsp") != 0)
        return USE_SPARE;
    for (size_t i = 0; i < COUNT_OF(spare); i++)
        if (strstr(instruction->operands, spare[i]))
            return USE_SPARE;
    return strstr(instruction->operands, "[rbp - ") ? USE_FRAME : USE_OTHER;
}
