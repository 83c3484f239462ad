// The process's side of channel/blocks.h. It takes no lock, so any thread or signal handler may use it.
#pragma once

#include "base/compiler.h"
#include "channel/blocks.h"

#include <stdbool.h>

// With more hashes than slots, fewer calls of free get past the filter in vain.
enum { BLOCK_HASHES = 2 * BLOCK_SLOTS, BLOCK_BUCKETS = BLOCK_SLOTS / BLOCK_BUCKET_SLOTS };

struct block_totals {
    atomic_bool were_any; // until then the table's pages are left untouched
    _Alignas(64) _Atomic uint32_t count;
    _Atomic uint64_t small_bytes; // that the blocks below BLOCK_LARGE_BYTES stand for, roughly
};

struct block_table {
    _Alignas(64) _Atomic uint8_t filter[BLOCK_HASHES]; // how many blocks have each hash
    _Atomic uint8_t bucket_counts[BLOCK_BUCKETS];      // so that the pages of empty ones are left untouched
    _Alignas(64) struct block_slot slots[BLOCK_SLOTS];
};

extern struct block_totals block_totals __attribute__((visibility("hidden")));
extern struct block_table block_table __attribute__((visibility("hidden")));

// Blocks in the same 64 KiB share one cache line of the filter, so most calls of free find it warm.
static inline uint32_t block_hash(uint64_t address)
{
    return (uint32_t)((address >> 16) * 0x9e3779b97f4a7c15 >> 49 ^ address * 0x9e3779b97f4a7c15 >> 58);
}

static inline bool blocks_may_hold(const void *address)
{
    return LIKELY(atomic_load_explicit(&block_totals.were_any, memory_order_relaxed)) &&
           UNLIKELY(atomic_load_explicit(&block_table.filter[block_hash((uint64_t)address)],
                                         memory_order_relaxed));
}

// Where there is no room, it and the lightest of its neighbours draw lots, and the winner stands for both.
// `chance` is uniform in [0, 1).
void blocks_add(uint64_t address, struct block block, float chance);

// False if it is not there. Only the block's owner may call it, before the address can be given out again.
bool blocks_take(uint64_t address, struct block *block);

bool blocks_hold(uint64_t address);

void blocks_visit(void (*visit)(void *context, uint64_t address, const struct block *block), void *context);
