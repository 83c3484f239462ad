#include "stack/step.h"

enum {
    MAX_RECOVERIES = 3,
    MAX_GENERAL_STEPS = 256,
    MAX_GENERATED_FRAME_BYTES = 1 << 16,
    LOWEST_CODE_ADDRESS = 4096
};

#define PRESERVED (REGISTER_BIT(REGISTER_FP) | REGISTER_BIT(REGISTER_SPARE))

static bool find_entry(const struct walk *walk, const struct unwind_tables *place, struct memory *tables,
                       struct unwind_entry *entry)
{
    memory_open(tables, walk->stack->source, place->direct_start, place->direct_end);
    return eh_frame_find(tables, place->index, walk_address(walk), entry);
}

bool walk_entry(const struct walk *walk, struct memory *tables, struct unwind_entry *entry)
{
    struct unwind_tables place;
    return walk->walker->find_tables(walk->walker->context, walk_address(walk), &place) &&
           find_entry(walk, &place, tables, entry);
}

// Generated code has no tables, but compilers that run inside a program mostly keep a frame pointer.
static struct rule rule_for_generated_code(const struct registers *registers)
{
    if (registers->value[REGISTER_FP] - registers->value[REGISTER_SP] > MAX_GENERATED_FRAME_BYTES)
        return (struct rule){.kind = RULE_NONE};
    return (struct rule){.kind = RULE_FROM_FP, .offset = 2 * sizeof(uint64_t), .fp_slot = 2};
}

static __attribute__((noinline)) struct rule learn_rule(const struct walk *walk)
{
    struct unwind_tables place;
    if (!walk->walker->find_tables(walk->walker->context, walk_address(walk), &place))
        return walk->was_interrupted ? (struct rule){.kind = RULE_NONE}
                                     : rule_for_generated_code(walk->registers);
    struct memory tables;
    struct unwind_entry entry;
    struct cfi_row row;
    struct rule rule = {.kind = RULE_NONE};
    if (find_entry(walk, &place, &tables, &entry) && cfi_row_at(&tables, &entry, walk_address(walk), &row))
        rule = rule_from_row(&tables, &entry, &row);
    rule_cache_add(walk->walker->cache, walk_address(walk), rule);
    return rule;
}

static __attribute__((noinline)) enum step step_in_general(struct walk *walk)
{
    struct memory tables;
    struct unwind_entry entry;
    struct cfi_row row;
    struct registers caller = *walk->registers;
    if (!walk_entry(walk, &tables, &entry) || !cfi_row_at(&tables, &entry, walk_address(walk), &row) ||
        !cfi_apply(&tables, walk->stack, &entry, &row, &caller))
        return STEP_FAILED;
    // A signal handler may have run on another stack.
    if ((!entry.is_signal_frame && caller.value[REGISTER_SP] < walk->registers->value[REGISTER_SP]) ||
        frame_tag(caller.value[REGISTER_PC]) != TAG_NATIVE || caller.value[REGISTER_PC] < LOWEST_CODE_ADDRESS)
        return STEP_FAILED;
    *walk->registers = caller;
    walk->was_interrupted = entry.is_signal_frame;
    return STEP_DONE;
}

static inline void restore(struct walk *walk, unsigned number, uint64_t address)
{
    if (LIKELY(memory_word(walk->stack, address, &walk->registers->value[number])))
        walk->registers->known |= REGISTER_BIT(number);
    else
        walk->registers->known &= ~REGISTER_BIT(number);
}

static inline enum step step_by_rule(struct walk *walk, struct rule rule)
{
    struct registers *registers = walk->registers;
    uint64_t sp = registers->value[REGISTER_SP], fp = registers->value[REGISTER_FP], pc;
    uint64_t cfa = (rule.kind == RULE_FROM_SP ? sp : fp) + (uint64_t)rule.offset;
    if (rule.kind != RULE_FROM_SP && (!register_is_known(registers, REGISTER_FP) ||
                                      (rule.kind == RULE_REALIGNED && !memory_word(walk->stack, cfa, &cfa))))
        return STEP_FAILED;
    if (UNLIKELY(cfa <= sp || !memory_word(walk->stack, cfa - sizeof pc, &pc) ||
                 frame_tag(pc) != TAG_NATIVE || pc < LOWEST_CODE_ADDRESS))
        return STEP_FAILED;

    registers->known &= PRESERVED;
    register_set(registers, REGISTER_SP, cfa);
    register_set(registers, REGISTER_PC, pc);
    if (rule.fp_slot)
        restore(walk, REGISTER_FP, cfa - rule.fp_slot * sizeof(uint64_t));
    if (rule.spare_slot)
        restore(walk, REGISTER_SPARE, cfa - rule.spare_slot * sizeof(uint64_t));
    if (rule.kind == RULE_REALIGNED) {
        restore(walk, REGISTER_FP, fp);
        registers->known &= ~REGISTER_BIT(REGISTER_SPARE);
    }
    walk->was_interrupted = false;
    return STEP_DONE;
}

static inline enum step step(struct walk *walk)
{
    struct rule rule;
    if (UNLIKELY(!rule_cache_find(walk->walker->cache, walk_address(walk), &rule)))
        rule = learn_rule(walk);
    if (LIKELY(rule.kind >= RULE_FROM_SP && rule.kind <= RULE_REALIGNED))
        return step_by_rule(walk, rule);
    // Such steps are slow, and wrong tables can make them go round in a circle.
    if (rule.kind == RULE_GENERAL)
        return walk->general_steps++ < MAX_GENERAL_STEPS ? step_in_general(walk) : STEP_FAILED;
    // The loader's entry code aligns the stack before it runs the libraries' constructors.
    bool is_loader = walk->walker->first_stack_pointer - walk->registers->value[REGISTER_SP] < 16;
    return rule.kind == RULE_ROOT || is_loader ? STEP_AT_ROOT : STEP_FAILED;
}

bool walk_onward(struct walk *walk, struct trace *trace, uint32_t most_steps)
{
    enum step outcome = STEP_FAILED;
    while (most_steps-- > 0 && (outcome = step(walk)) == STEP_DONE)
        if (trace)
            trace_push(trace, walk_address(walk), walk->registers->value[REGISTER_SP]);
    return outcome == STEP_AT_ROOT;
}

void walk_stack(const struct walker *walker, struct memory *stack, struct registers *registers,
                struct trace *trace)
{
    struct walk walk = {walker, stack, registers, .was_interrupted = true};
    trace->depth = 0;
    for (int recoveries = 0;; recoveries++) {
        trace_push(trace, walk_address(&walk), registers->value[REGISTER_SP]);
        if (LIKELY(walk_onward(&walk, trace, WALK_MAX_DEPTH)))
            break;
        if (recoveries == MAX_RECOVERIES || trace->depth >= WALK_MAX_DEPTH || !walk_recover(&walk)) {
            trace_push(trace, FRAME_WORD(TAG_MARKER, MARKER_BROKEN), UINT64_MAX);
            break;
        }
    }
    trace_finish(trace);
}
