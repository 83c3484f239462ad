#include "agent/call_counts.h"

#include "agent/agent.h"
#include "base/hash.h"
#include "channel/probe.h"
#include "profile/rows.h"

#include <sys/mman.h>

enum { SLOTS = 1 << 18, MOST_PROBES = 64 };

extern const struct probe_api sonde_probe_api;

// Two threads that meet a new call at once may each make a slot for it. Their counts are added up later.
struct slot {
    _Atomic uint64_t callee;
    uint64_t caller;
    volatile uint64_t *counter;
    _Atomic uint32_t image; // set last. In the child of a fork, the parent's slots match nothing.
};

static struct slot *_Atomic slots;
static uint64_t unread_counter;

volatile uint64_t *call_counter_find(uint64_t callee, uint64_t caller)
{
    struct slot *table = atomic_load_explicit(&slots, memory_order_acquire);
    uint64_t start = hash_mix(callee, caller << 20);
    for (uint64_t i = start; table && i != start + MOST_PROBES && table[i % SLOTS].callee; i++) {
        const struct slot *slot = &table[i % SLOTS];
        if (slot->image == agent.image && slot->callee == callee && slot->caller == caller)
            return slot->counter;
    }
    return agent.image ? NULL : &unread_counter;
}

static struct slot *claim_slot(uint64_t callee, uint64_t caller)
{
    if (!slots) {
        long address = SYSCALL(mmap, NULL, SLOTS * sizeof(struct slot), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (address < 0)
            return NULL;
        if (!atomic_compare_exchange_strong(&slots, &(struct slot *){NULL}, (struct slot *)address))
            SYSCALL(munmap, address, SLOTS * sizeof(struct slot));
    }
    uint64_t start = hash_mix(callee, caller << 20);
    for (uint64_t i = start; i != start + MOST_PROBES; i++)
        if (atomic_compare_exchange_strong(&slots[i % SLOTS].callee, &(uint64_t){0}, callee))
            return &slots[i % SLOTS];
    return NULL;
}

volatile uint64_t *call_counter_make(uint64_t callee, uint64_t caller, const uint64_t *frames,
                                     uint32_t frame_count)
{
    // A signal handler of the job's may be counted too, while we are here.
    static __thread volatile bool is_making;
    struct slot *slot = is_making || !agent.image ? NULL : claim_slot(callee, caller);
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
