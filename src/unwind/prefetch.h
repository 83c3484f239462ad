// Makes many small checked reads cost one system call. An interpreter's frames are scattered over its heap,
// but most of them are where they were at the last look. So all that one walk read is fetched afresh, at
// once, when the next begins. A wrong guess costs time and nothing else.
#pragma once

#include "unwind/memory.h"

enum { PREFETCH_MAX_PIECES = 1024, PREFETCH_BYTES = 96 << 10 };

// As struct iovec.
struct piece {
    uint64_t address, size;
};

// All zeros are an empty one.
struct prefetch {
    uint32_t fetched_count, wanted_count, wanted_bytes;
    uint32_t next, next_offset; // the piece after the last that was asked for
    uint32_t misses;            // reads of this walk that were not foreseen
    uint32_t fetched_list;      // 0 or 1; the other is of the pieces that are wanted next time
    struct piece lists[2][PREFETCH_MAX_PIECES];
    uint8_t bytes[PREFETCH_BYTES];
};

// Starts a walk in the process of the thread `tid`.
void prefetch_begin(struct prefetch *prefetch, long tid, bool is_own_process);

// As memory_read.
bool prefetch_read(struct prefetch *prefetch, struct memory *memory, uint64_t address, void *bytes,
                   size_t size);
