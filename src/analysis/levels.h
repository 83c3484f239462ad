// What goes on a timeline beside the threads, on the clock of the first rank.
#pragma once

#include "analysis/analysis.h"

// Where a counter stands from `start_us` until its next level.
struct level {
    uint64_t start_us;
    uint32_t process;   // its rank's first
    const char *device; // a GPU's uuid, or ""
    const char *name, *unit;
    double value;
};

typedef VEC(struct level) level_list;

// The CPU, memory and I/O of each rank, and the readings of each GPU.
level_list levels_over_time(const struct analysis *analysis);

typedef VEC(struct gpu_span) span_list;

// The GPU operations of the selected processes, by their start.
span_list spans_in_order(const struct analysis *analysis);
