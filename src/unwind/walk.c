#include "unwind/step.h"

#include "base/hash.h"
#include "unwind/instructions.h"

enum {
    MAX_RECOVERIES = 3,
    MAX_GENERAL_STEPS = 256,
    MAX_GENERATED_FRAME_BYTES = 1 << 16,
};

#define PRESERVED (REGISTER_BIT(REGISTER_FP) | REGISTER_BIT(REGISTER_SPARE))

static bool find_entry(const struct walk *walk, const struct unwind_tables *place, uint64_t address,
                       struct memory *tables, struct unwind_entry *entry)
{
    memory_open(tables, walk->stack->source, 0, 0);
    memory_set_steady(tables, place->steady_start, place->steady_end);
    if (place->frames.start)
        return eh_frame_scan(tables, place->frames, address, entry);
    struct eh_frame_index index = {place->index, place->index_bias,
                                   place->code_start ? walk->walker->cache : NULL, place->code_start};
    return eh_frame_find(tables, index, address, entry);
}

bool walk_entry(const struct walk *walk, uint64_t address, struct memory *tables, struct unwind_entry *entry)
{
    struct unwind_tables place;
    return walk->walker->find_tables(walk->walker->context, address, &place) &&
           find_entry(walk, &place, address, tables, entry);
}

// Generated code may have no tables, but compilers that run inside a program mostly keep a frame pointer.
static struct rule rule_for_generated_code(const struct walk *walk)
{
    const struct registers *registers = walk->registers;
    if (walk->was_interrupted ||
        registers->value[REGISTER_FP] - registers->value[REGISTER_SP] > MAX_GENERATED_FRAME_BYTES)
        return (struct rule){.kind = RULE_NONE};
    return (struct rule){2 * sizeof(uint64_t), RULE_FROM_FP, RULE_UNKNOWN_RISE, .fp_slot = 2};
}

// False outside all modules, and for generated code that no table covers.
static __attribute__((noinline)) bool learn_rule(const struct walk *walk, uint64_t address, struct rule *rule)
{
    if (rule_cache_find_nearby(walk->walker->cache, address, rule)) {
        rule_cache_add(walk->walker->cache, address, *rule);
        return true;
    }
    struct unwind_tables place;
    if (!walk->walker->find_tables(walk->walker->context, address, &place))
        return false;
    struct memory tables;
    struct unwind_entry entry;
    struct cfi_row row;
    bool has_entry = find_entry(walk, &place, address, &tables, &entry);
    if (!has_entry && place.frames.start)
        return false;
    // Older kernels give their signal trampoline tables that skip a frame.
    *rule = (struct rule){.kind = !has_entry || entry.is_signal_frame ? instructions_rule(&tables, address)
                                                                      : RULE_NONE};
    if (rule->kind == RULE_NONE && has_entry && cfi_row_at(&tables, &entry, address, &row)) {
        *rule = instructions_amend_rule(&tables, address, entry.code, rule_from_row(&tables, &entry, &row));
        if (!MACHINE_LINKS) // where calls link, the next instruction's may be amended
            rule_cache_add_nearby(walk->walker->cache, address, row.code, *rule);
    }
    if (!has_entry && walk->walker->find_rule)
        walk->walker->find_rule(walk->walker->context, address, rule);
    rule_cache_add(walk->walker->cache, address, *rule);
    return true;
}

struct rule walk_rule(const struct walk *walk, uint64_t address)
{
    struct rule rule;
    bool is_found = rule_cache_find(walk->walker->cache, address, &rule) || learn_rule(walk, address, &rule);
    return is_found ? rule : (struct rule){.kind = RULE_NONE};
}

struct rule walker_rule_at(const struct walker *walker, struct memory *stack, uint64_t address)
{
    return walk_rule(&(struct walk){walker, stack}, address);
}

static __attribute__((noinline)) struct rule uncached_rule(struct walk *walk)
{
    struct rule rule;
    if (learn_rule(walk, walk_address(walk), &rule))
        return rule;
    walk->has_met_generated_code = true;
    return rule_for_generated_code(walk);
}

static inline bool could_be_code(uint64_t pc)
{
    return frame_tag(pc) == TAG_NATIVE && pc >= SMALLEST_PAGE_BYTES;
}

static __attribute__((noinline)) enum step step_in_general(struct walk *walk)
{
    struct memory tables;
    struct unwind_entry entry;
    struct cfi_row row;
    struct registers caller = *walk->registers;
    if (!walk_entry(walk, walk_address(walk), &tables, &entry) ||
        !cfi_row_at(&tables, &entry, walk_address(walk), &row) ||
        !cfi_apply(&tables, walk->stack, &entry, &row, &caller))
        return STEP_FAILED;
    // A signal handler may have run on another stack.
    if ((!entry.is_signal_frame && caller.value[REGISTER_SP] < walk->registers->value[REGISTER_SP]) ||
        !could_be_code(caller.value[REGISTER_PC]))
        return STEP_FAILED;
    *walk->registers = caller;
    walk->was_interrupted = entry.is_signal_frame;
    return STEP_DONE;
}

static __attribute__((noinline)) enum step step_over_signal(struct walk *walk)
{
    struct registers interrupted = *walk->registers;
    if (!registers_from_signal_frame(&interrupted, walk->stack) ||
        !could_be_code(interrupted.value[REGISTER_PC]))
        return STEP_FAILED;
    *walk->registers = interrupted;
    walk->was_interrupted = true;
    return STEP_DONE;
}

static inline void enter_caller(struct walk *walk, uint64_t pc, uint64_t sp)
{
    walk->registers->known &= PRESERVED;
    register_set(walk->registers, REGISTER_SP, sp);
    register_set(walk->registers, REGISTER_PC, pc);
    walk->was_interrupted = false;
}

static inline enum step step_by_link(struct walk *walk, struct rule rule)
{
    const struct registers *registers = walk->registers;
    uint64_t pc = machine_code_address(registers->value[REGISTER_LINK]);
    if (!register_is_known(registers, REGISTER_LINK) || !could_be_code(pc))
        return STEP_FAILED;
    enter_caller(walk, pc, registers->value[REGISTER_SP] + (uint64_t)rule.offset);
    return STEP_DONE;
}

static inline void restore(struct walk *walk, unsigned number, uint64_t address)
{
    if (LIKELY(memory_word(walk->stack, address, &walk->registers->value[number])))
        walk->registers->known |= REGISTER_BIT(number);
    else
        walk->registers->known &= ~REGISTER_BIT(number);
}

// Where calls link, a frame with no tables leaves only a lower bound for its caller's stack pointer. But the
// caller's frame pointer, if it keeps one, points at where it saved the one before.
static inline struct rule without_stack_pointer(struct rule rule)
{
    rule.kind = RULE_FROM_FP;
    rule.offset = rule.fp_slot ? rule.fp_slot * (int32_t)sizeof(uint64_t) : INT32_MIN;
    return rule;
}

static void open_page(struct walk *walk, uint64_t address)
{
    struct memory *stack = walk->stack;
    uint64_t page = address - address % SMALLEST_PAGE_BYTES;
    if (page != stack->direct_end)
        stack->direct_start = MAX(page, walk->own_stack.start);
    stack->direct_end = MIN(page + SMALLEST_PAGE_BYTES, walk->own_stack.end);
    memory_note_readable(stack, page);
}

// See struct proven_steps.
static EACH_SAMPLE __attribute__((noinline)) void enter_page(struct walk *walk, uint64_t slot)
{
    if (!extent_holds(walk->own_stack, slot))
        return;
    struct proven_steps *proven = walk->walker->proven;
    uint64_t hash = hash_mix(hash_mix(hash_mix(0, slot), walk_address(walk)), proven->generation);
    uint64_t *known = &proven->hashes[hash % COUNT_OF(proven->hashes)];
    if (*known != hash) {
        if (!memory_is_readable(slot))
            return;
        *known = hash;
        walk->has_unproven_steps = true;
    }
    open_page(walk, slot);
}

static inline bool read_return_address(struct walk *walk, uint64_t slot, uint64_t *saved)
{
    if (UNLIKELY(!memory_is_direct(walk->stack, slot, sizeof *saved)))
        enter_page(walk, slot);
    return memory_word(walk->stack, slot, saved);
}

static EACH_SAMPLE inline enum step step_by_rule(struct walk *walk, struct rule rule)
{
    struct registers *registers = walk->registers;
    if (MACHINE_LINKS && UNLIKELY(!register_is_known(registers, REGISTER_SP)) && rule.kind == RULE_FROM_SP)
        rule = without_stack_pointer(rule);
    uint64_t sp = registers->value[REGISTER_SP], fp = registers->value[REGISTER_FP], saved;
    uint64_t anchor = (rule.kind == RULE_FROM_SP ? sp : fp) + (uint64_t)rule.offset;
    if (rule.kind != RULE_FROM_SP &&
        (!register_is_known(registers, REGISTER_FP) ||
         (rule.kind == RULE_REALIGNED && !memory_word(walk->stack, anchor, &anchor))))
        return STEP_FAILED;
    if (UNLIKELY(anchor <= sp || !read_return_address(walk, anchor - sizeof saved, &saved) ||
                 !could_be_code(machine_code_address(saved))))
        return STEP_FAILED;

    bool is_bound = MACHINE_LINKS && UNLIKELY(rule.rise_words == RULE_UNKNOWN_RISE);
    enter_caller(walk, machine_code_address(saved), anchor + (is_bound ? 0 : rule_rise_bytes(rule)));
    if (is_bound)
        registers->known &= ~REGISTER_BIT(REGISTER_SP);
    if (rule.fp_slot)
        restore(walk, REGISTER_FP, anchor - rule.fp_slot * sizeof(uint64_t));
    if (rule.spare_slot)
        restore(walk, REGISTER_SPARE, anchor - rule.spare_slot * sizeof(uint64_t));
    if (rule.kind == RULE_REALIGNED) {
        registers->known &= ~REGISTER_BIT(REGISTER_SPARE);
        restore(walk, REGISTER_FP, fp);
    }
    return STEP_DONE;
}

// A compiler's own stubs may be part of its program, as V8's are, and have no tables either.
static __attribute__((noinline)) enum step step_out_of_stub(struct walk *walk)
{
    struct rule rule = rule_for_generated_code(walk);
    return walk->has_met_generated_code && rule.kind ? step_by_rule(walk, rule) : STEP_FAILED;
}

static inline enum step step(struct walk *walk)
{
    struct rule rule;
    if (UNLIKELY(!rule_cache_find(walk->walker->cache, walk_address(walk), &rule)))
        rule = uncached_rule(walk);
    if (LIKELY(rule.kind >= RULE_FROM_SP && rule.kind <= RULE_REALIGNED))
        return step_by_rule(walk, rule);
    if (MACHINE_LINKS && rule.kind == RULE_LINKED)
        return step_by_link(walk, rule);
    // Such steps are slow, and wrong tables can make them go round in a circle.
    if (rule.kind == RULE_GENERAL || rule.kind == RULE_SIGNAL) {
        if (walk->general_steps++ >= MAX_GENERAL_STEPS)
            return STEP_FAILED;
        return rule.kind == RULE_GENERAL ? step_in_general(walk) : step_over_signal(walk);
    }
    // Entry code aligns the stack and may push two words (glibc's sysdeps/x86_64/start.S). The loader's has
    // no table, nor has that of a program built on an old system, such as ptxas.
    bool is_entry = walk->walker->first_stack_pointer - walk->registers->value[REGISTER_SP] <= 24;
    return rule.kind == RULE_ROOT || is_entry ? STEP_AT_ROOT : step_out_of_stub(walk);
}

EACH_SAMPLE bool walk_onward(struct walk *walk, struct trace *trace, uint32_t most_steps)
{
    enum step outcome = STEP_FAILED;
    while (most_steps-- > 0 && (outcome = step(walk)) == STEP_DONE)
        if (trace)
            trace_push(trace, walk_address(walk), walk->registers->value[REGISTER_SP]);
    if (UNLIKELY(outcome != STEP_AT_ROOT) && walk->has_unproven_steps)
        walk->walker->proven->generation++;
    walk->has_unproven_steps = false;
    return outcome == STEP_AT_ROOT;
}

EACH_SAMPLE void walk_stack(const struct walker *walker, struct memory *stack, struct registers *registers,
                            struct trace *trace)
{
    struct walk walk = {walker, stack, registers, .was_interrupted = true,
                        .own_stack = {stack->direct_start, stack->direct_end}};
    // The thread can read the page that its stack pointer is inside. At a page's edge, it may be past its
    // stack.
    uint64_t sp = registers->value[REGISTER_SP];
    stack->direct_start = stack->direct_end = 0;
    memory_set_steady(stack, walk.own_stack.start, walk.own_stack.end);
    if (extent_holds(walk.own_stack, sp) && sp % SMALLEST_PAGE_BYTES)
        open_page(&walk, sp);
    trace->depth = 0;
    for (int recoveries = 0;; recoveries++) {
        trace_push(trace, walk.guessed_function ?: walk_address(&walk), registers->value[REGISTER_SP]);
        walk.guessed_function = 0;
        if (LIKELY(walk_onward(&walk, trace, WALK_MAX_DEPTH)))
            break;
        if (recoveries == MAX_RECOVERIES || trace->depth >= WALK_MAX_DEPTH || !walk_recover(&walk)) {
            trace_push(trace, FRAME_WORD(TAG_MARKER, MARKER_BROKEN), UINT64_MAX);
            break;
        }
    }
    trace_finish(trace);
}
