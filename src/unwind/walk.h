// The native stack walker. It takes no lock and no heap, and reads only through `struct memory`.
#pragma once

#include "unwind/rule.h"
#include "unwind/trace.h"

// Where the unwind tables of some code are.
struct unwind_tables {
    uint64_t index;                    // the module's .eh_frame_hdr, or 0
    uint64_t direct_start, direct_end; // what may be read in place; empty if it might be unmapped meanwhile
};

struct walker {
    struct rule_cache *cache;
    bool (*find_tables)(void *context, uint64_t pc,
                        struct unwind_tables *tables); // false outside all modules
    void *context;
    uint64_t first_stack_pointer; // the process's, where the loader's entry code runs with no unwind table
};

// A walk that is longer still is labelled as broken.
enum { WALK_MAX_DEPTH = 1 << 20 };

// Needs at least the stack pointer and the program counter, and uses the registers up.
void walk_stack(const struct walker *walker, struct memory *stack, struct registers *registers,
                struct trace *trace);
