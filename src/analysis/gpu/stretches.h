// When each device worked for the job, on the clock of the whole job.
#pragma once

#include "analysis/analysis.h"

struct gpu_stretch {
    uint32_t uuid;
    double start_us, end_us, busy_us;
};

typedef VEC(struct gpu_stretch) gpu_stretches;

// Ordered by device, and then by time.
gpu_stretches gpu_stretches_find(const struct analysis *analysis);

// The busy time of the window's device within it, and the time that its stretches cover there.
double gpu_busy_us_within(const gpu_stretches *all, struct gpu_stretch window);
double gpu_covered_us_within(const gpu_stretches *all, struct gpu_stretch window);

// The time in which a device did the middle nine tenths of its work. That leaves out the pauses of a job that
// is still loading libraries, compiling and tuning, or that is writing its results.
struct gpu_stretch gpu_steady_stretch(const gpu_stretches *all, uint32_t uuid);
