// The figures of a whole set.
#pragma once

#include "analysis/sets/set.h"

// Rows of spread_row: the wall time, the busy cores and the peak memory.
struct sheet spreads_sheet(const run_list *runs);

// One set_overview. The set has its requests and sums already, and `all` has those that are left out too.
struct sheet overview_sheet(const struct set *set, const run_list *runs, const run_list *all);
