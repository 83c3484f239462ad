// How CPU time is spread over the ranks.
#pragma once

#include "analysis/analysis.h"

// A rank that has none of the time counts as 0.
struct rank_spread {
    uint64_t min_us, max_us;
    uint32_t max_rank; // its number
    uint32_t ranks;    // that have any
};

// For each of `group_count` groups of stacks, their self time. The caller frees it.
struct rank_spread *rank_spreads_measure(const struct analysis *analysis, const uint32_t *group_by_stack,
                                         uint32_t group_count);

// clang-format off
#define RANK_SPREAD_FIELDS                                                              \
    {"rank_min_s", FIELD_SECONDS, "min s"}, {"rank_mean_s", FIELD_SECONDS, "mean s"},   \
    {"rank_max_s", FIELD_SECONDS, "max s"}, {"max_rank", FIELD_INTEGER, "on rank"}
// clang-format on
#define RANK_SPREAD_CELLS(analysis, spread, sum_us)                                                     \
    cell_seconds((double)(spread).min_us), cell_seconds((double)(sum_us) / (analysis)->job.rank_count), \
        cell_seconds((double)(spread).max_us),                                                          \
        cell_number((spread).max_us ? (double)(spread).max_rank : NAN)
