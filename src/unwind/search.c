#include "unwind/search.h"

#include "unwind/instructions.h"

enum { TRIAL_STEPS = 4096, GENERATED_REACH_BYTES = 1 << 28 };

static bool has_tables(const struct walker *walker, uint64_t address)
{
    struct unwind_tables unused;
    return walker->find_tables(walker->context, address, &unused);
}

// A compiler keeps the code that it generates together.
static bool could_be_generated(const struct walk *walk, uint64_t pc)
{
    return pc - walk_address(walk) + GENERATED_REACH_BYTES < 2 * GENERATED_REACH_BYTES &&
           !has_tables(walk->walker, walk_address(walk));
}

bool search_is_return(struct search *search, uint64_t pc, uint64_t *target)
{
    return (has_tables(search->walk->walker, pc - 1) || could_be_generated(search->walk, pc)) &&
           instructions_follow_call(&search->code, pc, target);
}

bool search_could_lead_here(struct search *search, uint64_t target)
{
    if (!target || search->function)
        return !target || target == search->function;
    // Code with no unwind entry was not entered through a function that has one.
    struct memory tables;
    struct unwind_entry entry;
    return target <= walk_address(search->walk) && !walk_entry(search->walk, target, &tables, &entry);
}

bool search_try(struct search *search, const struct registers *caller)
{
    struct walk *walk = search->walk;
    struct registers scratch = *caller;
    struct walk trial = {walk->walker, walk->stack, &scratch, .own_stack = walk->own_stack,
                         .has_met_generated_code = walk->has_met_generated_code};
    search->trials++;
    if (!walk_onward(&trial, NULL, TRIAL_STEPS))
        return false;
    *walk->registers = *caller;
    walk->was_interrupted = false;
    return true;
}

bool walk_recover(struct walk *walk)
{
    struct search search;
    search.walk = walk;
    search.trials = 0;
    struct unwind_entry entry;
    search.function = walk_entry(walk, walk_address(walk), &search.code, &entry) ? entry.code.start : 0;
    memory_open(&search.code, walk->stack->source, 0, 0);
    return search_for_caller(&search);
}
