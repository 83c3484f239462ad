// What ties the ticks of ticks.h to the clock.
#pragma once

#include "base/clock.h"
#include "ticks.h"

// One moment by both clocks, from two of which the rate of the ticks follows.
struct moment {
    uint64_t ns, ticks;
};

// The best of a few tries, since the thread may lose its core between the two clocks.
static inline struct moment moment_now(void)
{
    struct moment best = {0};
    uint64_t least_ticks = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = ticks_now(), ns = clock_ns(CLOCK_MONOTONIC), taken = ticks_now() - before;
        if (taken <= least_ticks) {
            least_ticks = taken;
            best = (struct moment){ns, before + taken / 2};
        }
    }
    return best;
}

// As it has been since `start`.
static inline double moment_ns_per_tick(struct moment start)
{
    struct moment now = moment_now();
    return (double)since(start.ns, now.ns) / (double)(since(start.ticks, now.ticks) ?: 1);
}
