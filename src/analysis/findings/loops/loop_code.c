#include "analysis/findings/loops/loop_code.h"

#include "analysis/findings/loops/operation.h"
#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LOOP = 400, WIDEST_STENCIL = 8, LONG_STRIDE_BYTES = 256 };

// How a general register changes in one turn, and whether a vector is written.
struct motion {
    bool is_written, is_erratic, by_variable;
    long step;
};

struct loop {
    VEC(struct operation) operations;
    struct motion motions[REGISTERS];
};

static void loop_free(struct loop *loop)
{
    vec_free(&loop->operations);
}

static bool is_fixed(const struct loop *loop, const struct operand *operand)
{
    return !loop->motions[operand->base].is_written && !loop->motions[operand->index].is_written;
}

static bool writes(const struct operation *operation, unsigned id)
{
    return operation->targets[0] == id || operation->targets[1] == id;
}

static void find_motions(struct loop *loop)
{
    struct motion *motions = loop->motions;
    VEC_EACH (at, &loop->operations) {
        for (unsigned id = FIRST_VECTOR; at->calls && id < REGISTERS; id++)
            motions[id].is_written = true;
        motions[at->targets[0]] = motions[at->targets[1]] = (struct motion){true, true};
        motions[at->stepped].is_written = true;
    }
    motions[0] = (struct motion){0};
    VEC_EACH (at, &loop->operations) {
        if (!at->stepped)
            continue;
        if (!at->step.base && !at->step.bytes)
            motions[at->stepped].step += labs(at->step.number);
        else if (is_fixed(loop, &at->step))
            motions[at->stepped].by_variable = true;
        else
            motions[at->stepped].is_erratic = true;
    }
}

static struct loop loop_of(const struct instruction *first, const struct instruction *last)
{
    struct loop loop = {0};
    do
        VEC_PUSH(&loop.operations,
                 first->machine == EM_AARCH64 ? arm_operation(first) : x86_operation(first));
    while (first++ < last);
    find_motions(&loop);
    return loop;
}

static void judge_accesses(const struct loop *loop, struct loop_shape *shape)
{
    unsigned far_bytes[REGISTERS] = {0}; // by base
    long all_bytes = 0, longest_step = 0;
    VEC_EACH (at, &loop->operations) {
        const struct operand *memory = &at->memory;
        if (!memory->bytes)
            continue;
        const struct motion *base = &loop->motions[memory->base], *index = &loop->motions[memory->index];
        long step = base->step + index->step * memory->scale;
        bool is_erratic = base->is_erratic || index->is_erratic;
        bool is_far = base->by_variable || index->by_variable || step >= LONG_STRIDE_BYTES;
        shape->is_dense &= !is_erratic && !is_far;
        far_bytes[memory->base] += is_far && !is_erratic ? memory->bytes : 0;
        all_bytes += memory->bytes;
        longest_step = MAX(longest_step, step);
    }
    shape->is_dense &= longest_step && longest_step <= all_bytes;
    for (size_t id = 0; id < REGISTERS; id++)
        shape->strides |= far_bytes[id] && far_bytes[id] < CACHE_LINE_BYTES;
}

static enum dependence dependence_through(const struct loop *loop, unsigned id)
{
    enum dependence dependence = DEPENDENCE_NONE;
    VEC_EACH (at, &loop->operations) {
        bool reads = at->vectors_read >> (id - FIRST_VECTOR) & 1;
        bool saves = at->stores && is_fixed(loop, &at->memory);
        if (writes(at, id) && !reads)
            return dependence ? DEPENDENCE_RECURRENCE : DEPENDENCE_NONE;
        if (reads && !saves && !(writes(at, id) && at->accumulates))
            return DEPENDENCE_RECURRENCE;
        dependence = reads ? DEPENDENCE_REDUCTION : dependence;
    }
    return dependence;
}

// A stencil's loop hands the elements that it has loaded on to its next turns, and computes none of them.
static bool only_relays_loads(const struct loop *loop, unsigned id)
{
    bool is_computed[REGISTERS] = {0};
    for (int turn = 0; turn < WIDEST_STENCIL; turn++) {
        VEC_EACH (at, &loop->operations) {
            bool computes = !at->copies || (!at->source.bytes && is_computed[at->source.base]);
            is_computed[at->targets[0]] = is_computed[at->targets[1]] = is_computed[at->stepped] = computes;
            is_computed[0] = false;
        }
    }
    return !is_computed[id];
}

// A load from just beside a store, through the same registers, may get an earlier turn's result.
static bool reloads_neighbour(const struct loop *loop)
{
    VEC_EACH (store, &loop->operations) {
        for (const struct operation *load = loop->operations.items; store->stores && load < store; load++) {
            const struct operand *source = &load->memory, *target = &store->memory;
            if (load->loads && source->base == target->base && source->index == target->index &&
                source->number != target->number && labs(source->number - target->number) < CACHE_LINE_BYTES)
                return true;
        }
    }
    return false;
}

struct loop_shape loop_shape_of(const struct instruction *first, const struct instruction *last)
{
    AUTO(loop_free) struct loop loop = loop_of(first, last);
    struct loop_shape shape = {.is_plain = true, .is_dense = true};
    size_t counts[ARITHMETIC_VECTOR + 1] = {0};
    for (size_t i = 0; first + i < last; i++) {
        shape.is_plain &= !loop.operations.items[i].is_odd && !loop.operations.items[i].calls;
        counts[first[i].arithmetic]++;
    }
    shape.is_scalar = counts[ARITHMETIC_SCALAR] && !counts[ARITHMETIC_VECTOR];
    judge_accesses(&loop, &shape);
    shape.dependence = reloads_neighbour(&loop) ? DEPENDENCE_RECURRENCE : DEPENDENCE_NONE;
    for (unsigned id = FIRST_VECTOR; id < REGISTERS; id++) {
        enum dependence dependence =
            loop.motions[id].is_written ? dependence_through(&loop, id) : DEPENDENCE_NONE;
        if (dependence > shape.dependence && !only_relays_loads(&loop, id))
            shape.dependence = dependence;
    }
    return shape;
}

// Where a machine computes only on registers, a divisor in memory is loaded just before.
static const struct operand *origin_of(const struct loop *loop, const struct operation *user)
{
    for (const struct operation *at = user;
         !user->source.bytes && at > loop->operations.items && !(--at)->is_odd;)
        if (writes(at, user->source.base))
            return at->loads && at->copies ? &at->memory : &user->source;
    return &user->source;
}

bool loop_keeps_divisor(const struct instruction *first, const struct instruction *last,
                        const struct instruction *division)
{
    AUTO(loop_free) struct loop loop = loop_of(first, last);
    const struct operation *operation = &loop.operations.items[division - first];
    // SVE's reversed forms divide by their target.
    if (!strstr(division->mnemonic, "div") || strstr(division->mnemonic, "divr") || operation->is_odd ||
        strstr(division->operands, "[memory]"))
        return false;
    const struct operand *divisor = origin_of(&loop, operation);
    VEC_EACH (at, &loop.operations)
        if (divisor->bytes && (at->calls || (at->stores && at->memory.base == divisor->base &&
                                             at->memory.number == divisor->number)))
            return false;
    return is_fixed(&loop, divisor);
}

// An unconditional jump back is more often the end of a block that the compiler has moved out of the way.
static bool closes_loop(const struct instruction *jump, uint64_t lowest)
{
    return jump->jump_target >= lowest && jump->jump_target <= jump->address &&
           strcmp(jump->mnemonic, "jmp") != 0 && strcmp(jump->mnemonic, "b") != 0;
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
    size_t in_frame = 0;
    VEC_EACH (at, code) {
        enum register_use use = at->machine == EM_AARCH64 ? arm_register_use(at) : x86_register_use(at);
        if (use == USE_SPARE)
            return false;
        in_frame += use == USE_FRAME;
    }
    return in_frame >= 2 && 5 * in_frame >= code->count;
}
