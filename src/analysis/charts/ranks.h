// The ranks over time.
#pragma once

#include "analysis/charts/curve.h"
#include "analysis/job/wall_split.h"

// A row of the curve is the mean of `group` ranks with neighbouring numbers.
struct heat {
    struct curve curve;
    uint32_t first, last, group, rows;
};

// The percentage of the wall time that went to one use.
struct heat heat_of_use(const struct bins *steps, const struct wall_split *splits, enum wall_use shown);

// In percent, but memory in MiB. Only a folded profile's readings have MPI's time.
enum heat_reading { HEAT_MPI, HEAT_CPU, HEAT_MEMORY };
struct heat heat_of_readings(const struct bins *bins, enum heat_reading which);

// The mean over the ranks of the microseconds that went to one use.
struct curve curve_of_use(const struct bins *steps, const struct wall_split *splits, enum wall_use use);
