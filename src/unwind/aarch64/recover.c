// A call leaves its return address in a register, and a function may save it anywhere in its frame. So a
// return address does not tell the caller's stack pointer. But compilers save it beside the caller's frame
// pointer, in a *record* that their own then points at, and the tables say where in its frame a function has
// that.
//
// Frames with no tables are common here: the vDSO's, and the kernels of OpenBLAS. So is a thread that is
// blocked in a function that never saved its return address, which only the kernel then knows.
#include "unwind/search.h"

#include "base/a64.h"
#include "unwind/instructions.h"

enum {
    STACK_ALIGNMENT = 16,
    RECORD_BYTES = 16,
    MOST_SEARCHED_CODE_BYTES = 1 << 16,
    MOST_WRAPPER_BYTES = 1 << 10,
};

static bool read_return(struct search *search, uint64_t slot, uint64_t *pc, uint64_t *target)
{
    if (!memory_word(search->walk->stack, slot, pc))
        return false;
    *pc = machine_code_address(*pc);
    return search_is_return(search, *pc, target);
}

static bool is_on_stack(struct search *search, uint64_t slot)
{
    return memory_word(search->walk->stack, slot, &(uint64_t){0});
}

static struct registers caller_at(const struct search *search, uint64_t pc, uint64_t sp)
{
    struct registers caller = *search->walk->registers;
    caller.known &= REGISTER_BIT(REGISTER_FP);
    register_set(&caller, REGISTER_PC, pc);
    register_set(&caller, REGISTER_SP, sp);
    return caller;
}

// A cheap test, before a trial of the whole stack: the caller's own return address must look like one.
static bool try_stack_pointer(struct search *search, const struct registers *caller)
{
    struct registers scratch = *caller;
    struct walk probe = {search->walk->walker, search->walk->stack, &scratch, .was_interrupted = false};
    uint64_t target;
    bool is_root = walk_onward(&probe, NULL, 1);
    bool has_moved = scratch.value[REGISTER_SP] != caller->value[REGISTER_SP];
    return (is_root || (has_moved && search_is_return(search, scratch.value[REGISTER_PC], &target))) &&
           search_try(search, caller);
}

// `least_sp` is only a bound. The frame pointer tells the rest, unless the caller was built to keep none.
static bool try_caller(struct search *search, struct registers caller, uint64_t least_sp)
{
    caller.value[REGISTER_SP] = least_sp;
    caller.known &= ~REGISTER_BIT(REGISTER_SP);
    if (try_stack_pointer(search, &caller))
        return true;
    uint64_t sp = (least_sp + STACK_ALIGNMENT - 1) & -(uint64_t)STACK_ALIGNMENT;
    for (int i = 0; i < SEARCH_NEAR_WORDS && search->trials < SEARCH_MAX_TRIALS; i++, sp += STACK_ALIGNMENT) {
        register_set(&caller, REGISTER_SP, sp);
        if (try_stack_pointer(search, &caller))
            return true;
    }
    return false;
}

static bool try_record(struct search *search, uint64_t record, uint64_t pc)
{
    struct registers caller = caller_at(search, pc, 0);
    caller.known |= REGISTER_BIT(REGISTER_FP);
    return memory_word(search->walk->stack, record, &caller.value[REGISTER_FP]) &&
           try_caller(search, caller, record + RECORD_BYTES);
}

// After a call of its own, a function's link register points back into it.
static bool is_still_linked(struct search *search, uint64_t link)
{
    uint64_t target;
    return register_is_known(search->walk->registers, REGISTER_LINK) &&
           search_is_return(search, link, &target) && walk_rule(search->walk, link - 1).kind != RULE_NONE;
}

static bool try_link(struct search *search, uint64_t link)
{
    const struct registers *registers = search->walk->registers;
    uint64_t fp = registers->value[REGISTER_FP], saved, target;
    if (read_return(search, fp + sizeof fp, &saved, &target) && saved == link)
        return try_record(search, fp, link);
    return try_caller(search, caller_at(search, link, 0), registers->value[REGISTER_SP]);
}

// The frame's own return address, whether it is in a record or among other saved registers.
static bool search_own_frame(struct search *search, unsigned words)
{
    uint64_t slot = search->walk->registers->value[REGISTER_SP], pc, target;
    for (; words-- > 0 && search->trials < SEARCH_MAX_TRIALS && is_on_stack(search, slot); slot += sizeof pc)
        if (read_return(search, slot, &pc, &target) && search_could_lead_here(search, target) &&
            (try_record(search, slot - sizeof pc, pc) ||
             try_caller(search, caller_at(search, pc, 0), slot + sizeof pc)))
            return true;
    return false;
}

static bool try_own_record(struct search *search)
{
    const struct registers *registers = search->walk->registers;
    uint64_t fp = registers->value[REGISTER_FP], pc, target;
    return register_is_known(registers, REGISTER_FP) &&
           fp - registers->value[REGISTER_SP] < SEARCH_MAX_FRAME_BYTES &&
           read_return(search, fp + sizeof fp, &pc, &target) && search_could_lead_here(search, target) &&
           try_record(search, fp, pc);
}

static bool is_this_function(struct search *search, uint64_t target)
{
    return target == search->function;
}

// A wrapper, such as the agent's of `syscall`, ends in a jump through a pointer, and so leaves no frame.
static bool is_wrapper(struct search *search, uint64_t target)
{
    struct memory tables;
    struct unwind_entry entry;
    if (!target || !walk_entry(search->walk, target, &tables, &entry) ||
        entry.code.end - entry.code.start > MOST_WRAPPER_BYTES)
        return false;
    for (uint64_t pc = entry.code.start; pc < entry.code.end; pc += A64_BYTES)
        if (a64_is_indirect_jump(instructions_word_at(&search->code, pc)))
            return true;
    return false;
}

// Whether `function` makes a call that `leads_here`, and keeps its own return address in `slot` meanwhile.
// If it does so in several places, it is the function that is known, and not the place.
static bool try_function(struct search *search, uint64_t function, uint64_t sp, uint64_t slot,
                         bool (*leads_here)(struct search *, uint64_t target))
{
    struct memory tables;
    struct unwind_entry entry;
    if (!walk_entry(search->walk, function, &tables, &entry))
        return false;
    uint64_t end = MIN(entry.code.end, entry.code.start + MOST_SEARCHED_CODE_BYTES), found = 0, target;
    unsigned places = 0;
    for (uint64_t pc = entry.code.start + A64_BYTES; pc <= end; pc += A64_BYTES) {
        if (!instructions_direct_call(&tables, pc, &target) ||
            !instructions_follow_call(&search->code, pc, &target) || !leads_here(search, target))
            continue;
        struct rule rule = walk_rule(search->walk, pc - 1);
        if (rule.kind == RULE_FROM_FP ||
            (rule.kind == RULE_FROM_SP && sp + (uint64_t)rule.offset - sizeof pc == slot)) {
            found = pc;
            places++;
        }
    }
    struct registers caller = caller_at(search, found, sp);
    register_set(&caller, REGISTER_FP, slot - sizeof(uint64_t));
    if (!found || !search_try(search, &caller))
        return false;
    search->walk->guessed_function = places > 1 ? entry.code.start : 0;
    return true;
}

// The return address is lost, so the first on the stack is the caller's own. The call before that one names
// the caller, unless it went through a pointer or on by a jump; then the stack lacks that one frame.
static bool search_above_leaf(struct search *search, uint64_t sp)
{
    uint64_t slots[SEARCH_MAX_TRIALS / 2], pcs[COUNT_OF(slots)], target, caller = 0;
    size_t count = 0;
    for (uint64_t slot = sp, end = sp + SEARCH_FAR_WORDS * sizeof sp;
         slot < end && count < COUNT_OF(slots) && is_on_stack(search, slot); slot += sizeof sp) {
        slots[count] = slot;
        if (!read_return(search, slots[count], &pcs[count], &target))
            continue;
        if (target && try_function(search, target, sp, slots[count], is_this_function))
            return true;
        if (count++ == 0)
            caller = target;
    }
    if (caller && try_function(search, caller, sp, slots[0], is_wrapper))
        return true;
    for (size_t i = 0; i < count; i++)
        if (try_record(search, slots[i] - sizeof sp, pcs[i]))
            return true;
    return false;
}

bool search_for_caller(struct search *search)
{
    const struct walk *walk = search->walk;
    struct rule rule = walk_rule(walk, walk_address(walk));
    if (rule.kind == RULE_LINKED)
        return !register_is_known(walk->registers, REGISTER_LINK) &&
               search_above_leaf(search, walk->registers->value[REGISTER_SP] + (uint64_t)rule.offset);
    uint64_t link = machine_code_address(walk->registers->value[REGISTER_LINK]);
    if (!search->function && is_still_linked(search, link))
        return try_link(search, link);
    bool needs_fp = search->function && !register_is_known(walk->registers, REGISTER_FP);
    return try_own_record(search) ||
           search_own_frame(search, needs_fp ? SEARCH_FAR_WORDS : SEARCH_NEAR_WORDS);
}
