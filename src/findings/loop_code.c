#include "findings/loop_code.h"

#include "base/compiler.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Registers are numbered from 1: the general ones, and then the vectors.
enum { RAX = 1, RDX = 4, FIRST_VECTOR = 17, REGISTERS = FIRST_VECTOR + 32, MOST_OPERANDS = 4 };
enum { LONGEST_LOOP = 400, WIDEST_STENCIL = 8, CACHE_LINE_BYTES = 64, LONG_STRIDE_BYTES = 256 };

struct operand {
    unsigned base, index; // a plain register is a base
    long scale, number;   // the number is an immediate or a displacement
    unsigned bytes;       // of memory; 0 for any other operand
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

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

// How a general register changes in one turn, and whether a vector is written.
struct motion {
    bool is_written, is_erratic, by_variable;
    long step;
};

static void find_motions(const struct instruction *first, const struct instruction *last,
                         struct motion *motions)
{
    for (const struct instruction *at = first; at <= last; at++) {
        struct operands operands = operands_of(at);
        if (is_named(at, "call"))
            for (unsigned id = FIRST_VECTOR; id < REGISTERS; id++)
                motions[id].is_written = true;
        if ((at->divides && !at->arithmetic) || is_named(at, "call") || is_named(at, "cdq") ||
            is_named(at, "cqo"))
            motions[RAX] = motions[RDX] = (struct motion){true, true};
        if (writes_first_operand(at) && !operands.of[0].bytes && operands.of[0].base)
            motions[operands.of[0].base].is_written = true;
    }
    for (const struct instruction *at = first; at <= last; at++) {
        struct operands operands = operands_of(at);
        const struct operand *target = &operands.of[0], *source = &operands.of[1];
        if (!writes_first_operand(at) || target->bytes || !target->base)
            continue;
        struct motion *motion = &motions[target->base];
        bool adds = is_named(at, "add") || is_named(at, "sub");
        if (is_named(at, "inc") || is_named(at, "dec"))
            motion->step++;
        else if (adds && !source->base && !source->bytes)
            motion->step += labs(source->number);
        else if (adds && !motions[source->base].is_written && !motions[source->index].is_written)
            motion->by_variable = true;
        else
            motion->is_erratic = true;
    }
}

static void judge_accesses(const struct instruction *first, const struct instruction *last,
                           const struct motion *motions, struct loop_shape *shape)
{
    unsigned far_bytes[REGISTERS] = {0}; // by base
    long all_bytes = 0, longest_step = 0;
    for (const struct instruction *at = first; at <= last; at++) {
        struct operands operands = operands_of(at);
        for (const struct operand *memory = operands.of;
             at->uses_memory && memory < operands.of + operands.count; memory++) {
            const struct motion *base = &motions[memory->base], *index = &motions[memory->index];
            long step = base->step + index->step * memory->scale;
            bool is_erratic = base->is_erratic || index->is_erratic;
            bool is_far = base->by_variable || index->by_variable || step >= LONG_STRIDE_BYTES;
            if (!memory->bytes)
                continue;
            shape->is_dense &= !is_erratic && !is_far;
            far_bytes[memory->base] += is_far && !is_erratic ? memory->bytes : 0;
            all_bytes += memory->bytes;
            longest_step = MAX(longest_step, step);
        }
    }
    shape->is_dense &= longest_step && longest_step <= all_bytes;
    for (size_t id = 0; id < REGISTERS; id++)
        shape->strides |= far_bytes[id] && far_bytes[id] < CACHE_LINE_BYTES;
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

static enum dependence dependence_through(const struct instruction *first, const struct instruction *last,
                                          const struct motion *motions, unsigned id)
{
    enum dependence dependence = DEPENDENCE_NONE;
    for (const struct instruction *at = first; at <= last; at++) {
        struct operands operands = operands_of(at);
        const struct operand *target = &operands.of[0];
        bool reads = operands.count && reads_vector(at, &operands, id);
        bool writes = !target->bytes && target->base == id && writes_first_operand(at);
        bool saves = target->bytes && !motions[target->base].is_written && !motions[target->index].is_written;
        if (writes && !reads)
            return dependence ? DEPENDENCE_RECURRENCE : DEPENDENCE_NONE;
        if (reads && !saves && !(writes && accumulates(at)))
            return DEPENDENCE_RECURRENCE;
        dependence = reads ? DEPENDENCE_REDUCTION : dependence;
    }
    return dependence;
}

// A stencil's loop hands the elements that it has loaded on to its next turns, and computes none of them.
static bool only_relays_loads(const struct instruction *first, const struct instruction *last, unsigned id)
{
    bool is_computed[REGISTERS] = {0};
    for (int turn = 0; turn < WIDEST_STENCIL; turn++) {
        for (const struct instruction *at = first; at <= last; at++) {
            struct operands operands = operands_of(at);
            const struct operand *target = &operands.of[0],
                                 *source = &operands.of[MAX(operands.count, 1) - 1];
            if (!target->bytes && writes_first_operand(at))
                is_computed[target->base] =
                    !is_named(at, "mov") || (!source->bytes && is_computed[source->base]);
        }
    }
    return !is_computed[id];
}

// A load from just beside a store, through the same registers, may get an earlier turn's result.
static bool reloads_neighbour(const struct instruction *first, const struct instruction *last)
{
    for (const struct instruction *store = first; store <= last; store++) {
        struct operand target = operands_of(store).of[0];
        for (const struct instruction *load = first; target.bytes && load <= last; load++) {
            struct operands operands = operands_of(load);
            const struct operand *source = &operands.of[MAX(operands.count, 1) - 1];
            if (load->uses_memory && source->bytes && source->base == target.base &&
                source->index == target.index && source->number != target.number && (load < store) &&
                labs(source->number - target.number) < CACHE_LINE_BYTES)
                return true;
        }
    }
    return false;
}

struct loop_shape loop_shape_of(const struct instruction *first, const struct instruction *last)
{
    struct loop_shape shape = {.is_plain = true, .is_dense = true};
    size_t counts[ARITHMETIC_VECTOR + 1] = {0};
    for (const struct instruction *at = first; at < last; at++) {
        shape.is_plain &= !strchr("j(f", at->mnemonic[0]) && !is_named(at, "call");
        counts[at->arithmetic]++;
    }
    shape.is_scalar = counts[ARITHMETIC_SCALAR] && !counts[ARITHMETIC_VECTOR];
    struct motion motions[REGISTERS] = {0};
    find_motions(first, last, motions);
    judge_accesses(first, last, motions, &shape);
    shape.dependence = reloads_neighbour(first, last) ? DEPENDENCE_RECURRENCE : DEPENDENCE_NONE;
    for (unsigned id = FIRST_VECTOR; id < REGISTERS; id++) {
        enum dependence dependence =
            motions[id].is_written ? dependence_through(first, last, motions, id) : DEPENDENCE_NONE;
        if (dependence > shape.dependence && !only_relays_loads(first, last, id))
            shape.dependence = dependence;
    }
    return shape;
}

bool loop_keeps_divisor(const struct instruction *first, const struct instruction *last,
                        const struct instruction *division)
{
    struct motion motions[REGISTERS] = {0};
    find_motions(first, last, motions);
    struct operands operands = operands_of(division);
    const struct operand *divisor = &operands.of[MAX(operands.count, 1) - 1];
    if (!strstr(division->mnemonic, "div") || division->mnemonic[0] == 'f' ||
        strstr(division->operands, "[memory]"))
        return false;
    for (const struct instruction *at = first; divisor->bytes && at <= last; at++) {
        struct operand target = operands_of(at).of[0];
        if (at != division && target.bytes && target.base == divisor->base &&
            target.number == divisor->number)
            return false;
    }
    return !motions[divisor->base].is_written && !motions[divisor->index].is_written;
}

// An unconditional jump back is more often the end of a block that the compiler has moved out of the way.
static bool closes_loop(const struct instruction *jump, uint64_t lowest)
{
    return jump->jump_target >= lowest && jump->jump_target <= jump->address &&
           strcmp(jump->mnemonic, "jmp") != 0;
}

bool loop_ends_at(const instruction_list *code, size_t last, size_t *first)
{
    const struct instruction *all = code->items;
    uint64_t head = all[last].jump_target;
    if (!closes_loop(&all[last], MAX(all->address, 1)))
        return false;
    for (*first = last; all[*first].address > head;)
        if (closes_loop(&all[--*first], head) || last - *first > LONGEST_LOOP)
            return false;
    return all[*first].address == head;
}

bool code_looks_unoptimised(const instruction_list *code)
{
    static const char *const spare[] = {"r10", "r11", "r13", "r14", "r15", "mm8", "mm9", "ymm", "zmm"};
    size_t in_frame = 0;
    VEC_EACH (instruction, code) {
        in_frame += strstr(instruction->operands, "[rbp - ") != NULL;
        if (starts_with(instruction->operands, "rbp, ") && strcmp(instruction->operands, "rbp, rsp") != 0)
            return false;
        for (size_t i = 0; i < COUNT_OF(spare); i++)
            if (strstr(instruction->operands, spare[i]))
                return false;
    }
    return in_frame >= 2 && 5 * in_frame >= code->count;
}
