// The readings of all the ranks, added up on one clock.
#pragma once

#include "analysis/job/totals.h"

// In a shorter slice, the kernel's accounting by ticks makes the CPU use jump about.
enum { STEADY_SPAN_US = 50000 };

struct slice {
    double start_us, end_us;
    struct usage usage;
    double memory_min_bytes, memory_mean_bytes, memory_max_bytes; // 0 if not seen
    double machine_used_bytes;                                    // of the fullest machine; 0 if not seen
    double ranks_read, ranks_unread;                              // by whether their memory was seen
    double threads;
};

// A table of slices, in order and none of them empty. They are those of the longest rank, and another
// rank's reading is shared among those that it overlaps.
struct table timeline_merge(const struct profile *profile, const struct totals *job);

static inline double timeline_end_us(const struct table *timeline)
{
    return timeline->count ? ((const struct slice *)table_row(timeline, timeline->count - 1))->end_us : 0;
}

static inline double slice_span_us(const struct slice *slice)
{
    return slice->end_us - slice->start_us;
}

static inline double slice_cpu_percent(const struct slice *slice)
{
    return 100 * (slice->usage.user_us + slice->usage.system_us) / slice_span_us(slice);
}
