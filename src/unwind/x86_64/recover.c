// Two kinds of frame defeat the tables: assembly and generated code that has none, such as the kernels of
// OpenBLAS, and a function that needs its frame pointer when only the kernel knows it.
#include "unwind/search.h"

#include "unwind/instructions.h"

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
    return search_try(search, &caller);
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
    for (uint64_t slot = start; words-- > 0 && search->trials < SEARCH_MAX_TRIALS; slot += sizeof pc) {
        if (!memory_word(search->walk->stack, slot, &pc))
            return false;
        if (search_is_return(search, pc, &target) &&
            ((expected && slot == start) || search_could_lead_here(search, target)) &&
            try_slot(search, slot, pc))
            return true;
    }
    return false;
}

// Code that makes a large or aligned frame keeps the old stack pointer in a register.
static bool search_from_register(struct search *search, unsigned number)
{
    const struct registers *registers = search->walk->registers;
    uint64_t value = registers->value[number];
    return register_is_known(registers, number) &&
           value - registers->value[REGISTER_SP] < SEARCH_MAX_FRAME_BYTES && value % sizeof value == 0 &&
           search_from(search, value, SEARCH_NEAR_WORDS, false);
}

bool search_for_caller(struct search *search)
{
    const struct walk *walk = search->walk;
    uint64_t sp = walk->registers->value[REGISTER_SP];
    if (search->function && !register_is_known(walk->registers, REGISTER_FP)) {
        uint64_t lowest_fp = sp + instructions_frame_bytes(&search->code, search->function);
        return search_from(search, lowest_fp + sizeof(uint64_t), SEARCH_FAR_WORDS, true);
    }
    if (search->function) // its tables are wrong
        return search_from(search, sp, SEARCH_NEAR_WORDS, false);
    return search_from(search, sp, SEARCH_NEAR_WORDS, false) ||
           search_from_register(search, REGISTER_SPARE) || search_from_register(search, REGISTER_FP);
}
