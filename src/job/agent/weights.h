// How much CPU time a tick's sample stands for. docs/dev/architecture.md gives the formulas and an example.
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

// This bounds what a tick in the kernel can take from an earlier phase of the job.
enum { MOST_TICKS_STOOD_FOR = 64 };

// A thread's time after its last tick is never sampled, nor is a thread that meets no tick. Rounding the
// first sample up to a whole tick makes up for both, on average.
static inline uint64_t first_tick_weight_ns(uint64_t elapsed_ns, uint64_t tick_ns)
{
    return MAX(elapsed_ns, tick_ns);
}

// For a thread whose time in user mode is sampled by a perf event with `period_ns`. Of its `cpu_ns`, samples
// have stood for `*weighed_ns` so far, so the rest was spent in the kernel. A tick that fell there, and so
// added `system_ns` to the thread's system time, gets that rest.
static inline uint64_t kernel_tick_weight_ns(uint64_t *weighed_ns, uint64_t cpu_ns, uint64_t system_ns,
                                             uint64_t period_ns)
{
    uint64_t weight_ns = MIN(since(*weighed_ns, cpu_ns), MOST_TICKS_STOOD_FOR * system_ns);
    // At most one period of what is left over, or was weighed too much, is carried to the next.
    *weighed_ns = MIN(MAX(*weighed_ns + weight_ns, since(period_ns, cpu_ns)), cpu_ns + period_ns);
    return weight_ns;
}
