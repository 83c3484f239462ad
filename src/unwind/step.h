// One step of a walk, from a function to its caller. Private to the walker.
#pragma once

#include "unwind/interpreter.h"
#include "unwind/walk.h"

struct walk {
    const struct walker *walker;
    struct memory *stack;
    struct registers *registers;
    bool was_interrupted; // the pc is the next instruction to run, not a return address
    uint32_t general_steps;
    uint64_t guessed_function; // the last search found the caller, but not which of its calls this is
    struct extent own_stack;   // of which `stack` may come to read pages in place
    bool has_unproven_steps;   // it has added to the proven steps, and not yet reached the thread's start
    bool has_met_generated_code;
};

enum step { STEP_DONE, STEP_AT_ROOT, STEP_FAILED };

// A call that never returns can be the last instruction of its function.
static inline uint64_t walk_address(const struct walk *walk)
{
    return walk->registers->value[REGISTER_PC] - !walk->was_interrupted;
}

// Steps until it cannot, and pushes each caller if there is a trace. False if it stopped short of the root;
// the walk is then at the last frame that it found.
bool walk_onward(struct walk *walk, struct trace *trace, uint32_t most_steps);

// The unwind entry for an address. `tables` is opened for reading it.
bool walk_entry(const struct walk *walk, uint64_t address, struct memory *tables, struct unwind_entry *entry);

// RULE_NONE outside all modules.
struct rule walk_rule(const struct walk *walk, uint64_t address);

// Finds the caller of a frame that the tables cannot step out of, by looking for its return address.
bool walk_recover(struct walk *walk);
