// A program built with -p or -pg calls mcount or __fentry__ at the start of each function. We count the call
// and pass it on, so that gmon.out is as it would have been. That file would not do for us: it drops calls
// that race, leaves out libraries, repeats a parent's calls after a fork, and is overwritten by every rank.
#include "job/agent/counts/gprof.h"

#include "job/agent/counts/call_counts.h"
#include "job/probe/lookup.h"
#include "machine.h"

#include <stddef.h>

// The C library's mcount and __fentry__, once they have been needed.
void *_Atomic mcount_next[2];

// A locked addition costs more than all the rest, and far more if threads contend. So each thread counts in a
// lane of its own, until those counters have had their share of the room. Later calls go in the shared lane.
enum { SHARED_LANE = 1, MOST_OWN_COUNTERS = 1 << (CALL_LANE_BITS - 1) };
__thread uint64_t mcount_lane;

static volatile uint64_t *find_counter(uint64_t callee, uint64_t caller, uint64_t lane)
{
    return call_counter_find(callee, caller << CALL_LANE_BITS | lane);
}

static volatile uint64_t *make_counter(uint64_t callee, uint64_t caller, uint64_t lane)
{
    return call_counter_make(callee, caller << CALL_LANE_BITS | lane, (uint64_t[]){callee - 1, caller - 1},
                             2);
}

static volatile uint64_t *counter_of(uint64_t callee, uint64_t caller)
{
    static _Atomic uint32_t own_counters;
    volatile uint64_t *counter = find_counter(callee, caller, mcount_lane);
    if (counter)
        return counter;
    if (own_counters >= MOST_OWN_COUNTERS)
        return find_counter(callee, caller, SHARED_LANE) ?: make_counter(callee, caller, SHARED_LANE);
    uint32_t number = ++own_counters;
    mcount_lane = mcount_lane ?: SHARED_LANE + number;
    return make_counter(callee, caller, mcount_lane);
}

// For the trampolines. Both arguments are return addresses. Returns where to go on, or null.
void *mcount_note(uint64_t callee, uint64_t caller, bool is_fentry);

void *mcount_note(uint64_t callee, uint64_t caller, bool is_fentry)
{
    volatile uint64_t *counter = counter_of(callee, caller);
    if (counter)
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    return lookup_next(&mcount_next[is_fentry], is_fentry ? "__fentry__" : MACHINE_MCOUNT);
}

void gprof_unload(uint64_t start, uint64_t size)
{
    if (mcount_next[0] || mcount_next[1])
        call_counters_forget(start, size);
}
