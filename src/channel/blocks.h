// The blocks of memory that a process holds: all the large ones, and a random draw of the small ones. The
// table lies in the process's own memory, so a fork copies it and a block that comes and goes costs the
// collector nothing. The collector reads it when it weighs the process.
#pragma once

#include "channel/records.h"

#include <stdatomic.h>

// Each doubling of a heap adds about 1024 blocks, so a terabyte has about 13,000. Every slot counts against
// the job's limit on address space.
enum { BLOCK_SLOTS = 1 << 14, BLOCK_BUCKET_SLOTS = 8 };

// No block has these addresses.
enum { BLOCK_FREE, BLOCK_BUSY };

struct block {
    uint64_t size;
    uint64_t stack;         // see struct block_stack_record; 0 if unknown
    float multiple;         // how many such blocks it stands for
    uint16_t site;          // the agent's own
    uint8_t is_mapping;     // from mmap
    uint8_t overhead_bytes; // that the allocator adds to it
};

// What the draw adds to the variance of a line's bytes, if this block stands for `bytes` of them.
static inline float block_variance(const struct block *block, float bytes)
{
    return bytes * bytes * (1 - 1 / block->multiple);
}

struct block_slot {
    _Atomic uint64_t address;
    struct block block;
};

// Gives a stack its number, which holds in the child of a fork too. It is sent again for each large block.
struct block_stack_record {
    struct record record;
    uint64_t stack;
    uint64_t slots;          // where the process has its BLOCK_SLOTS slots
    uint64_t has_glibc_heap; // and every call for it is seen
    uint64_t limit_bytes;    // for a failure: the lower of those on address space and on data
    uint64_t address, size;  // of the block; the address is 0 if it could not be had
    uint64_t frames[];       // as in struct trace
};

enum { BLOCK_LARGE_BYTES = 8 << 20, PEAK_MOST_LINES = 240 };

// Memory is about to be freed at a new peak, which may not last until the collector's next look.
struct peak_record {
    struct record record;
    uint64_t peak_bytes; // the kernel's
    struct peak_line {
        uint64_t stack;
        uint32_t is_mapping;
        float variance;
        uint64_t resident_bytes, allocated_bytes; // both 0 in a line that is not used
    } lines[PEAK_MOST_LINES];
};
