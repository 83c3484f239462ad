// Tells when the samples have gone stale. Where the GPU limits a job, the wall time keeps step with the work
// that is estimated for its launches, until the kernels' times change.
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

#include <stdbool.h>

#define PACE_TOLERANCE 0.05

struct pace {
    uint64_t start_ns, work_ns; // of the present stretch
    bool follows_wait;          // that stretch does
    double usual;               // wall time over work; 0 until the next stretch has shown it
    uint64_t changed_ns;        // when a stretch was first out of step; or 0
};

static inline void pace_restart(struct pace *pace, uint64_t now_ns, bool follows_wait)
{
    pace->start_ns = now_ns;
    pace->work_ns = 0;
    pace->follows_wait = follows_wait;
}

// Before each launch. A stretch must have as much work queued at its end as at its start: none, after a wait,
// or else about the same. The time in which the GPU idles is the host's, and varies by itself.
static inline void pace_check(struct pace *pace, uint64_t now_ns, bool follows_wait)
{
    uint64_t least_ms = !follows_wait ? 500 : pace->follows_wait ? 100 : 0;
    if (LIKELY(since(pace->start_ns, now_ns) < least_ms * NS_PER_MS))
        return;
    double wall_ns = (double)since(pace->start_ns, now_ns), work_ns = (double)pace->work_ns;
    bool is_fair = follows_wait == pace->follows_wait && work_ns > 0;
    pace_restart(pace, now_ns, follows_wait);
    if (!is_fair)
        return;
    pace->usual = pace->usual > 0 ? pace->usual : wall_ns / work_ns;
    double usual_ns = pace->usual * work_ns, idle_ns = MAX(usual_ns - work_ns, 0);
    if (__builtin_fabs(wall_ns - usual_ns) > PACE_TOLERANCE * wall_ns + 0.7 * idle_ns)
        pace->changed_ns = pace->changed_ns ?: now_ns;
}
