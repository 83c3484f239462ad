// Two kinds of frame defeat the tables: assembly and generated code that has none, such as the kernels of
// OpenBLAS, and a function that needs its frame pointer when only the kernel knows it. Their callers are
// found by searching the stack. Stacks are full of stale return addresses, so a word is believed only if it
// follows a call that could have led here, and the walk from it reaches the thread's start.
#include "stack/instructions.h"
#include "stack/step.h"

enum {
    MAX_TRIALS = 8,
    TRIAL_STEPS = 4096,
    NEAR_WORDS = 48,  // saved registers and a few variables
    FAR_WORDS = 8192, // arrays whose size the function works out as it runs
    MAX_FRAME_BYTES = 1 << 20,
};

struct search {
    struct walk *walk;
    uint64_t function; // its start, if the tables have it
    unsigned trials;
    struct memory code;
};

static bool is_in_module(const struct walk *walk, uint64_t address)
{
    struct unwind_tables unused;
    return walk->walker->find_tables(walk->walker->context, address, &unused);
}

static bool could_lead_here(struct search *search, uint64_t target)
{
    if (!target || search->function)
        return !target || target == search->function;
    // Code with no unwind entry was not entered through a function that has one.
    struct registers at_target = {.value[REGISTER_PC] = target};
    struct walk probe = {search->walk->walker, search->walk->stack, &at_target, .was_interrupted = true};
    struct unwind_entry entry;
    return target <= walk_address(search->walk) && !walk_entry(&probe, &search->code, &entry);
}

// `saves_fp`: the word below the return address is the caller's frame pointer.
static bool try_return(struct search *search, uint64_t slot, uint64_t pc, bool saves_fp)
{
    struct walk *walk = search->walk;
    struct registers caller = *walk->registers;
    caller.known &= REGISTER_BIT(REGISTER_FP);
    register_set(&caller, REGISTER_PC, pc);
    register_set(&caller, REGISTER_SP, slot + sizeof pc);
    uint64_t fp;
    if (saves_fp && memory_word(walk->stack, slot - sizeof fp, &fp))
        register_set(&caller, REGISTER_FP, fp);

    struct registers scratch = caller;
    struct walk trial = {walk->walker, walk->stack, &scratch, .was_interrupted = false};
    search->trials++;
    if (!walk_onward(&trial, NULL, TRIAL_STEPS))
        return false;
    *walk->registers = caller;
    walk->was_interrupted = false;
    return true;
}

// Assembly code may have saved the frame pointer anywhere among its other registers, or not touched it.
static bool try_slot(struct search *search, uint64_t slot, uint64_t pc)
{
    return (!search->function && try_return(search, slot, pc, false)) || try_return(search, slot, pc, true);
}

// `expected`: the first word is where the return address should be, so a tail call may have led here.
static bool search_from(struct search *search, uint64_t start, unsigned words, bool expected)
{
    uint64_t pc, target;
    for (uint64_t slot = start; words-- > 0 && search->trials < MAX_TRIALS; slot += sizeof pc) {
        if (!memory_word(search->walk->stack, slot, &pc))
            return false;
        if (is_in_module(search->walk, pc - 1) && instructions_follow_call(&search->code, pc, &target) &&
            ((expected && slot == start) || could_lead_here(search, target)) && try_slot(search, slot, pc))
            return true;
    }
    return false;
}

// Code that makes a large or aligned frame keeps the old stack pointer in a register.
static bool search_from_register(struct search *search, unsigned number)
{
    const struct registers *registers = search->walk->registers;
    uint64_t value = registers->value[number];
    return register_is_known(registers, number) && value - registers->value[REGISTER_SP] < MAX_FRAME_BYTES &&
           value % sizeof value == 0 && search_from(search, value, NEAR_WORDS, false);
}

bool walk_recover(struct walk *walk)
{
    struct search search;
    search.walk = walk;
    search.trials = 0;
    struct unwind_entry entry;
    search.function = walk_entry(walk, &search.code, &entry) ? entry.code.start : 0;
    memory_open(&search.code, walk->stack->source, 0, 0);

    uint64_t sp = walk->registers->value[REGISTER_SP];
    if (search.function && !register_is_known(walk->registers, REGISTER_FP)) {
        uint64_t lowest_fp = sp + instructions_frame_bytes(&search.code, search.function);
        return search_from(&search, lowest_fp + sizeof(uint64_t), FAR_WORDS, true);
    }
    if (search.function) // its tables are wrong
        return search_from(&search, sp, NEAR_WORDS, false);
    return search_from(&search, sp, NEAR_WORDS, false) || search_from_register(&search, REGISTER_SPARE) ||
           search_from_register(&search, REGISTER_FP);
}
