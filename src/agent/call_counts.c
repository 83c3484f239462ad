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
    volatile uint64_t *counter; // null if the call is ignored
    _Atomic uint32_t image;     // set last. In the child of a fork, the parent's slots match nothing.
};

static struct slot *_Atomic slots;

bool call_counts_hit(uint64_t callee, uint64_t caller)
{
    struct slot *table = atomic_load_explicit(&slots, memory_order_acquire);
    uint64_t start = hash_mix(callee, caller << 20);
    for (uint64_t i = start; table && i != start + MOST_PROBES; i++) {
        const struct slot *slot = &table[i % SLOTS];
        if (atomic_load_explicit(&slot->image, memory_order_acquire) == agent.image &&
            slot->callee == callee && slot->caller == caller) {
            if (slot->counter)
                __atomic_fetch_add(slot->counter, 1, __ATOMIC_RELAXED);
            return true;
        }
        if (!slot->callee)
            break;
    }
    return !agent.image;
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

bool call_counts_add(uint64_t callee, uint64_t caller, const uint64_t *frames, uint32_t frame_count)
{
    // A signal handler of the job's may be counted too, while we are here.
    static __thread volatile bool is_adding;
    struct slot *slot = is_adding ? NULL : claim_slot(callee, caller);
    if (!slot) {
        channel_note(&agent.channel, NOTE_TOO_MANY_TALLIES, 0);
        return false;
    }
    is_adding = true;
    struct tally_request request = {.kind = TALLY_CALLS,
                                    .forms = "s",
                                    .frames = frames,
                                    .frame_count = frame_count,
                                    .is_totals_only = true};
    slot->caller = caller;
    slot->counter = frame_count ? sonde_probe_api.tally(&request) : NULL;
    if (slot->counter)
        *slot->counter = 1;
    // A thread that is past its end can make no tally, but the next may.
    bool is_made = slot->counter || !frame_count;
    if (is_made)
        atomic_store_explicit(&slot->image, agent.image, memory_order_release);
    else
        slot->callee = 0;
    is_adding = false;
    return is_made;
}
