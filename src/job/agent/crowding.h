// Tells when the scheduler's tick is no fair sample of a thread.
//
// On a crowded core a thread gets its turn at a tick. If it also loses the core at some place of its own,
// such as where it reads its CPU clock, the next tick finds it at a fixed distance from there. And a thread
// that is shorter than a tick ends before the next.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A stretch of one thread's life.
struct crowding {
    uint64_t cpu_ns, preemptions, switches; // at its start
    uint32_t signs;
};

// Whether the calling thread has lost its core often since the last call, yet not so often that a perf event,
// which adds to the cost of each switch, would slow it.
bool crowding_review(struct crowding *crowding);

void crowding_thread_ends(uint64_t cpu_ns, uint32_t ticks_met);

// How much of a new thread's CPU time is likely to hide from the tick; mostly 0.
uint64_t crowding_hidden_ns(void);
