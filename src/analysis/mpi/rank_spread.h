// How CPU time is spread over the ranks.
#pragma once

#include "analysis/analysis.h"

// The member `spread` of a typed row. A rank that has none of the time counts as 0.
struct rank_spread {
    double min_s, mean_s, max_s;
    double max_rank; // its number
};

// For each of `group_count` groups of stacks, their self time. A stack may be in none. The caller frees it.
struct rank_spread *rank_spreads_measure(const struct analysis *analysis, const uint32_t *group_by_stack,
                                         uint32_t group_count);

// clang-format off
#define RANK_SPREAD_COLUMNS(row)                                                      \
    {"rank_min_s", FIELD_SECONDS, "min s", ROLE_OTHER, CELL(row, spread.min_s)},      \
    {"rank_mean_s", FIELD_SECONDS, "mean s", ROLE_OTHER, CELL(row, spread.mean_s)},   \
    {"rank_max_s", FIELD_SECONDS, "max s", ROLE_OTHER, CELL(row, spread.max_s)},      \
    {"max_rank", FIELD_INTEGER, "on rank", ROLE_OTHER, CELL(row, spread.max_rank)}
// clang-format on
