// The facts that say who held memory. See rows.h for the conventions.
#pragma once

#include <stdint.h>

enum holding_kind {
    HOLDING_UNEXPLAINED, // the name, if any, is that of a program that sonde could not enter
    HOLDING_HEAP,        // from malloc and its kin, or from a device's allocator, at the stack
    HOLDING_MAPPING,     // from mmap, at the stack, and of no file
    HOLDING_FIRST_TOUCH, // of a private allocator; the stack is where the pages were first used
    HOLDING_STATIC,      // the name is a variable's, or that of its program or library
    HOLDING_STACK,
    HOLDING_FILE,   // mapped; the name is its path
    HOLDING_SHARED, // mapped shared memory, with a name if it has one
    HOLDING_TMPFS,  // files in memory that are not mapped; the name is a path, or a folder with a slash
    HOLDING_CODE,   // programs and libraries, with their small variables
    HOLDING_FREED,  // the allocator keeps it for reuse
    HOLDING_KINDS
};

// The rows of a rank and device that agree in `time_us` and `is_peak` are one *snapshot*. They come together,
// and add up to all the memory that was in use then. Light stacks are a fair draw, each rounded up.
struct holding {
    uint64_t time_us;
    uint64_t resident_kib;
    uint64_t allocated_kib; // that was asked for; 0 if that is not known
    uint32_t rank;
    uint32_t device; // string: a GPU's UUID; 0 for the host's memory
    uint32_t kind;
    uint32_t stack;
    uint32_t name;    // string
    uint32_t is_peak; // the highest so far, in finer detail: the last such snapshot holds
};

// An allocation that failed for want of memory.
struct refusal {
    uint64_t time_us;
    uint64_t bytes;
    uint64_t limit_kib; // the lower of the process's limits on its address space and its data; 0 for none
    uint32_t process;
    uint32_t device; // as above
    uint64_t stack;
};
