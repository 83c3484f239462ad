// The code that compilers inside a process have registered for debuggers: a list of ELF objects in its
// memory. See "JIT Compilation Interface" in GDB's manual. A debugger stops the process at each change. We
// only read, so the list may be half changed, freed or damaged.
#pragma once

#include "unwind/interpreter.h"
#include "unwind/memory.h"

#define JIT_DESCRIPTOR_SYMBOL "__jit_debug_descriptor"

enum { JIT_MAX_LISTS = 8, JIT_MAX_RANGES = 1 << 15, JIT_MAX_IMAGE_BYTES = 8 << 20, JIT_MAX_SECTIONS = 4096 };

struct jit_object {
    uint64_t key;         // a hash that tells it from what is later put in its place
    struct extent image;  // the ELF file
    struct extent frames; // its .eh_frame, or empty
};

// A section of code.
struct jit_range {
    struct extent code;
    struct jit_object object;
    uint64_t entry;
    uint32_t epoch; // the last in which it was seen in its list
    uint16_t list;
    bool is_reported; // for the table's user, as is the next
    uint8_t tries;
};

// It starts as zeros, but for `on_removal`.
struct jit_table {
    void (*on_removal)(void *context, const struct jit_range *range);
    void *context;
    struct jit_list {
        uint64_t descriptor, state;
    } lists[JIT_MAX_LISTS];
    uint32_t count;
    uint32_t epoch;                          // changes when a list is seen to
    struct jit_range ranges[JIT_MAX_RANGES]; // in order of address; none overlap
};

void jit_add_list(struct jit_table *table, uint64_t descriptor);

// Adds what has been registered since the last call, and removes what lay at its addresses.
void jit_refresh(struct jit_table *table, struct memory_source source);

// Null if there is none. While another thread changes the table the answer may be wrong, but is in bounds.
struct jit_range *jit_find(struct jit_table *table, uint64_t pc);

// Whether it is still registered. If not, it is removed.
bool jit_confirm(struct jit_table *table, struct memory_source source, struct jit_range *range);

// Whether a library's file is worth a search: these link LLVM in, and most do not export its descriptor.
bool jit_may_be_in(const char *path);

// The descriptor's address as in this ELF file; 0 if it has none.
uint64_t jit_descriptor_in(const char *path);
