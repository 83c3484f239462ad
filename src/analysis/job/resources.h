// The tables of the whole job: how it ended and what it used. All but the timeline have one row.
#pragma once

#include "analysis/job/spread.h"
#include "analysis/query/spec.h"

extern const struct table_spec job_table, cpu_table, memory_table, machine_memory_table, timeline_table;

// Weighted by time. The first is in percent of a core, and the others in bytes.
struct range cpu_range(const struct analysis *analysis);
struct range memory_range(const struct analysis *analysis);
struct range machine_memory_range(const struct analysis *analysis);

// NaN if it was not seen.
double peak_threads(const struct analysis *analysis);

// Divides the run into `count` equal stretches, and gives the mean CPU use or the peak memory of each;
// NaN where nothing was seen.
void cpu_trend(const struct analysis *analysis, double *percent, size_t count);
void memory_trend(const struct analysis *analysis, double *bytes, size_t count);

// The same, without the time that the kernel took to clear the job away. Returns the seconds that are left.
double memory_trend_while_held(const struct analysis *analysis, double *bytes, size_t count);
