// Chooses the blocks to keep track of, and finds their stacks.
#pragma once

#include "base/compiler.h"
#include "job/agent/memory/table.h"

#include <stddef.h>

// Each block counts for this much more than its size, so that tiny ones are drawn too.
enum { DRAW_EXTRA_BYTES = 16 };

// A block of this size is always drawn. It is 0 while malloc is not traced, and then no thread-local variable
// is touched.
extern _Atomic size_t draw_certain_bytes __attribute__((visibility("hidden")));

extern __thread size_t draw_countdown __attribute__((visibility("hidden")));

// Counts the block and returns true, unless draw_block must be told of it.
static inline bool draw_passes(size_t size)
{
    if (UNLIKELY(size >= atomic_load_explicit(&draw_certain_bytes, memory_order_relaxed)))
        return false;
    size_t left;
    if (UNLIKELY(__builtin_sub_overflow(draw_countdown, size + DRAW_EXTRA_BYTES, &left)))
        return false;
    draw_countdown = left;
    return true;
}

// See struct block_stack_record.
void draw_start(bool sees_glibc_heap);

// `block` has its size, kind and overhead. `caller` is the return address of the job's call.
void draw_block(void *address, struct block block, const void *caller);

// The allocation of this size has failed.
void draw_failure(size_t size);

// As blocks_take, for a block that is about to be freed.
bool draw_release(void *address, struct block *block);

// Puts it back, or what is left of it.
void draw_restore(void *address, struct block block);
