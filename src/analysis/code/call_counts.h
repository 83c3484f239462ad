// The table of exact counts of calls, and what the counting cost.
#pragma once

#include "analysis/query/spec.h"

// A row for each line that calls each counted function, the most called function first. Then come the
// functions that have self time but no count.
extern const struct table_spec call_counts_table;

// The share of the CPU time that was sampled in the code that counts calls.
double counting_percent(const struct analysis *analysis);
