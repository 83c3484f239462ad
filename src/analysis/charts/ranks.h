// The ranks over time.
#pragma once

#include "analysis/charts/curve.h"
#include "analysis/job/wall_split.h"

// The ids of the profile's ranks, in the order of their numbers. The caller frees it.
uint32_t *ranks_in_order(const struct analysis *analysis);

// A row of the curve is the mean of `group` ranks that are neighbours in that order.
struct heat {
    struct curve curve;
    uint32_t group, rows;
    uint32_t *row_of; // by a rank's id; the caller frees it
};

// The percentage of the wall time that went to one use.
struct heat heat_of_use(const struct bins *steps, const struct wall_split *splits, enum wall_use shown);

// In percent, but memory in MiB. Only a folded profile's readings have MPI's time.
enum heat_reading { HEAT_MPI, HEAT_CPU, HEAT_MEMORY };
struct heat heat_of_readings(const struct bins *bins, enum heat_reading which);

// The mean over the ranks of the microseconds that went to one use.
struct curve curve_of_use(const struct bins *steps, const struct wall_split *splits, enum wall_use use);
