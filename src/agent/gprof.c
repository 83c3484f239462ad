// A program built with -p or -pg calls mcount or __fentry__ at the start of each function. We count the call
// and pass it on, so that gmon.out is as it would have been. That file would not do for us: it drops calls
// that race, leaves out libraries, repeats a parent's calls after a fork, and is overwritten by every rank.
#include "agent/gprof.h"

#include "agent/call_counts.h"
#include "agent/lookup.h"

#include <stdatomic.h>
#include <stddef.h>

// The C library's mcount and __fentry__, once they have been needed.
void *_Atomic mcount_next[2];

// A locked addition costs more than all the rest, so the first thread to count has counters of its own. This
// is added to the caller in their keys: the top bit tells the trampolines, and the other moves them to other
// slots.
__thread uint64_t mcount_lane;
static const uint64_t own_lane = 1ULL << 63 | 1ULL << 31;

// For the trampolines. Both arguments are return addresses. Returns where to go on, or null.
void *mcount_note(uint64_t callee, uint64_t caller, bool is_fentry);

void *mcount_note(uint64_t callee, uint64_t caller, bool is_fentry)
{
    static _Atomic bool is_lane_taken;
    if (!is_lane_taken && !atomic_exchange(&is_lane_taken, true))
        mcount_lane = own_lane;
    uint64_t key = caller + mcount_lane;
    volatile uint64_t *counter =
        call_counter_find(callee, key)
            ?: call_counter_make(callee, key, (uint64_t[]){callee - 1, caller - 1}, 2);
    if (counter)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    return lookup_next(&mcount_next[is_fentry], is_fentry ? "__fentry__" : "mcount");
}

void gprof_unload(uint64_t start, uint64_t size)
{
    if (!mcount_next[0] && !mcount_next[1])
        return;
    call_counters_forget(start, size);
    call_counters_forget(start + own_lane, size); // the callers in its keys
}
