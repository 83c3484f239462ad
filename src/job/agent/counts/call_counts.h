// Exact counts of calls, each in a tally.
#pragma once

// For the trampolines, which try a call's first slot themselves. call_counts.c checks the offsets.
#define CALL_LANE_BITS 16 // a `caller` is an address, shifted by so many bits that tell threads apart
#define CALL_SLOT_BITS 18
#define CALL_SLOT_SIZE_BITS 5
#define CALL_HASH_FACTOR 0x61c88647
#define CALL_SLOT_CALLER 8
#define CALL_SLOT_COUNTER 16
#define CALL_SLOT_IMAGE 24
#define CALL_AGENT_IMAGE 24

#ifndef __ASSEMBLER__
#include "job/agent/agent.h"

// Two threads that meet a new call at once may each make a slot for it. Their counts are added up later.
struct call_slot {
    _Atomic uint64_t callee;
    uint64_t caller;
    volatile uint64_t *counter;
    _Atomic uint32_t image; // set last. In the child of a fork, the parent's slots match nothing.
};

enum { CALL_TABLE_BYTES = sizeof(struct call_slot) << CALL_SLOT_BITS };

extern struct call_slot *_Atomic call_slots; // null until a call is counted

static inline uint64_t call_first_slot(uint64_t callee, uint64_t caller)
{
    return (uint32_t)((callee * CALL_HASH_FACTOR + caller) * CALL_HASH_FACTOR) >> (32 - CALL_SLOT_BITS);
}

// The slot of these calls if it is the first that would be tried, as it nearly always is. Otherwise null.
static inline const struct call_slot *call_slot_at_once(uint64_t callee, uint64_t caller)
{
    const struct call_slot *table = atomic_load_explicit(&call_slots, memory_order_acquire);
    const struct call_slot *slot = table ? &table[call_first_slot(callee, caller)] : NULL;
    uint32_t image = slot ? slot->image : 0;
    return image && image == agent.image && slot->callee == callee && slot->caller == caller ? slot : NULL;
}

// The counter of these calls, or null if it has yet to be made. `callee` is not 0.
volatile uint64_t *call_counter_find(uint64_t callee, uint64_t caller);

// `frames` are the callee's and then any caller's; with none, the counter is never read. Null if there is no
// room, which the user is told.
volatile uint64_t *call_counter_make(uint64_t callee, uint64_t caller, const uint64_t *frames,
                                     uint32_t frame_count);

// Calls to or from this range get new counters from now on. The old ones keep their counts.
void call_counters_forget(uint64_t start, uint64_t size);
#endif
