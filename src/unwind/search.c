#include "unwind/search.h"

#include "unwind/instructions.h"

enum { TRIAL_STEPS = 4096 };

bool search_is_return(struct search *search, uint64_t pc, uint64_t *target)
{
    const struct walker *walker = search->walk->walker;
    struct unwind_tables unused;
    return walker->find_tables(walker->context, pc - 1, &unused) &&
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
    struct walk trial = {walk->walker, walk->stack, &scratch, .own_stack = walk->own_stack};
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
