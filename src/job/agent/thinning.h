// A sample of a script reads objects all over the heap, and can cost 30 times as much as one of compiled
// code. A long job does not need all those samples, so the older a thread is, the more it may skip.
// So may one that launches GPU work quickly: the GPU waits for it, and its stacks are deep.
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

enum {
    THINNING_SHARE = 400,  // samples get one part in this of a thread's time
    TICKS_PER_SKIP = 2500, // so many samples give shares within 2 points
    SKIPS_IN_A_HURRY = 4,
    HURRY_TICKS = 500, // for which it lasts
    MEAN_OF_SAMPLES = 128,
    MOST_COUNTED_NS = 500 * NS_PER_US, // in a longer sample, the thread probably lost its core
};

struct thinning {
    uint64_t ticks, mean_cost_ns, hurried_until;
    uint32_t skips_left;
};

static inline void thinning_hurry(struct thinning *thinning)
{
    thinning->hurried_until = thinning->ticks + HURRY_TICKS;
}

// How many ticks to skip after a sample that took `cost_ns`. The number varies, so that samples cannot keep
// step with a loop.
static inline uint32_t thinning_skips(struct thinning *thinning, uint64_t cost_ns, uint64_t period_ns,
                                      uint64_t random)
{
    thinning->mean_cost_ns =
        (thinning->mean_cost_ns * (MEAN_OF_SAMPLES - 1) + MIN(cost_ns, MOST_COUNTED_NS)) / MEAN_OF_SAMPLES;
    uint64_t allowed = MAX(thinning->ticks / TICKS_PER_SKIP,
                           thinning->ticks < thinning->hurried_until ? SKIPS_IN_A_HURRY : 0);
    uint64_t skips = MIN(thinning->mean_cost_ns * THINNING_SHARE / period_ns, allowed);
    skips = skips ? skips - 1 + random % 3 : 0;
    thinning->ticks += 1 + skips;
    return (uint32_t)skips;
}
