// How far the other tables can be trusted, and what they lack.
#pragma once

#include "analysis/query/spec.h"

struct sampling {
    double count, lost, rooted, cpu_s, period_s;
    double error_percent, rooted_percent, coverage_percent, unexplained_s, unexplained_percent;
};

struct sampling sampling_measure(const struct analysis *analysis);
extern const struct table_spec samples_table;

// The CPU time that no sample explains, in the processes that were sampled.
double unexplained_where_sampled_s(const struct analysis *analysis);

// A row of the two that follow.
struct gap {
    const char *what, *why, *remedy;
};

// What the collector could not measure, each once however many ranks said so.
struct sheet notes_sheet(const struct analysis *analysis);

// The notes, the processes that were not sampled, and the reason for each unknown total.
extern const struct table_spec unavailable_table;
