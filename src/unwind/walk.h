// The native stack walker. It takes no lock and no heap, and reads only through `struct memory`.
#pragma once

#include "unwind/rule.h"
#include "unwind/trace.h"

// Where the unwind tables of some code are.
struct unwind_tables {
    uint64_t index;                    // the module's .eh_frame_hdr, or 0
    uint64_t steady_start, steady_end; // see memory_set_steady; empty if it might be unmapped meanwhile
    struct address_range frames;       // the .eh_frame of generated code, which has no index; or empty
    uint64_t index_bias;               // for an index that was made from the file
    uint64_t code_start; // the module's, if its index may be cached until that code is forgotten; or 0
};

// A thread's own stack can have guard pages inside it, round the stacks of coroutines, and wrong tables can
// lead there. So a walk asks the kernel before it reads a new page in place. It need not ask if a walk that
// reached the thread's start took the same step, from the same code to the same slot: that slot holds a
// return address.
struct proven_steps {
    uint64_t generation; // a change forgets them all
    uint64_t hashes[256];
};

struct walker {
    struct rule_cache *cache;
    bool (*find_tables)(void *context, uint64_t pc,
                        struct unwind_tables *tables); // false outside all modules
    void *context;
    uint64_t first_stack_pointer; // the process's, where entry code may run with no unwind table
    struct proven_steps *proven;  // the thread's own; may be null if no stack is read in place

    // Null, or gives the rule for code that has tables of another kind. It changes nothing if there is none.
    void (*find_rule)(void *context, uint64_t pc, struct rule *rule);
};

// A walk that is longer still is labelled as broken.
enum { WALK_MAX_DEPTH = 1 << 20 };

// Needs at least the stack pointer and the program counter, and uses the registers up.
void walk_stack(const struct walker *walker, struct memory *stack, struct registers *registers,
                struct trace *trace);

// The rule of one address, or RULE_NONE. The tables are read from the source of `stack`.
struct rule walker_rule_at(const struct walker *walker, struct memory *stack, uint64_t address);
