#include "job/agent/counts/call_counts.h"

#include "job/agent/agent.h"
#include "job/agent/memory_limits.h"
#include "profile/rows.h"

#include <stddef.h>

enum { SLOTS = 1 << CALL_SLOT_BITS, MOST_PROBES = 64 };

_Static_assert(sizeof(struct call_slot) == 1 << CALL_SLOT_SIZE_BITS &&
                   offsetof(struct call_slot, caller) == CALL_SLOT_CALLER &&
                   offsetof(struct call_slot, counter) == CALL_SLOT_COUNTER &&
                   offsetof(struct call_slot, image) == CALL_SLOT_IMAGE &&
                   offsetof(struct agent, image) == CALL_AGENT_IMAGE,
               "the trampolines read these");

struct call_slot *_Atomic call_slots;
static uint64_t unread_counter;

volatile uint64_t *call_counter_find(uint64_t callee, uint64_t caller)
{
    struct call_slot *table = atomic_load_explicit(&call_slots, memory_order_acquire);
    uint64_t start = call_first_slot(callee, caller);
    for (uint64_t i = start; table && i != start + MOST_PROBES && table[i % SLOTS].callee; i++) {
        const struct call_slot *slot = &table[i % SLOTS];
        if (slot->image == agent.image && slot->callee == callee && slot->caller == caller)
            return slot->counter;
    }
    return agent.image ? NULL : &unread_counter;
}

static struct call_slot *claim_slot(uint64_t callee, uint64_t caller)
{
    if (!call_slots) {
        long address = limits_map(CALL_TABLE_BYTES);
        if (address < 0)
            return NULL;
        // If another thread was first, this table is never touched, and so takes no memory.
        atomic_compare_exchange_strong(&call_slots, &(struct call_slot *){NULL}, (struct call_slot *)address);
    }
    uint64_t start = call_first_slot(callee, caller);
    for (uint64_t i = start; i != start + MOST_PROBES; i++)
        if (atomic_compare_exchange_strong(&call_slots[i % SLOTS].callee, &(uint64_t){0}, callee))
            return &call_slots[i % SLOTS];
    return NULL;
}

volatile uint64_t *call_counter_make(uint64_t callee, uint64_t caller, const uint64_t *frames,
                                     uint32_t frame_count)
{
    // A signal handler of the job's may be counted too, while we are here.
    static __thread volatile bool is_making;
    struct call_slot *slot = is_making || !agent.image ? NULL : claim_slot(callee, caller);
    if (!slot) {
        if (agent.image)
            channel_note(&agent.channel, NOTE_TOO_MANY_TALLIES, 0);
        return NULL;
    }
    is_making = true;
    struct tally_request request = {.kind = TALLY_CALLS,
                                    .forms = "s",
                                    .frames = frames,
                                    .frame_count = frame_count,
                                    .is_totals_only = true};
    volatile uint64_t *counter = frame_count ? sonde_probe_api.tally(&request) : &unread_counter;
    slot->caller = caller;
    slot->counter = counter;
    // A thread that is past its end can make no tally, but the next may.
    if (counter)
        slot->image = agent.image;
    else
        slot->callee = 0;
    is_making = false;
    return counter;
}

// A freed slot may hide those after it, which are then made again.
void call_counters_forget(uint64_t start, uint64_t size)
{
    struct call_slot *table = call_slots;
    for (struct call_slot *slot = table; table && slot < table + SLOTS; slot++)
        if (slot->image && (slot->callee - start < size || (slot->caller >> CALL_LANE_BITS) - start < size)) {
            slot->image = 0;
            slot->callee = 0;
        }
}
