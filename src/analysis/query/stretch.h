// The stretch of time that --from and --to select, and when facts came about.
#pragma once

#include "analysis/analysis.h"

// Seconds, from a text such as "90", "1.5s", "250ms", "1h30m" or "1:30:00". NaN if it is none.
double time_parse(const char *text);

// Lays the slices, moves the selection's times to their nearest edges, and cuts the timeline and the job's
// totals to what lies between. A stretch has at least one slice.
void stretch_select(struct analysis *analysis);
struct error *stretch_check(const struct analysis *analysis);

// How much of a fact lies in the stretch, from 0 to 1.
double stretch_share(const struct analysis *analysis, struct when when);

// A row that a rank wrote at the end of a slice is of that slice.
struct when when_written(const struct analysis *analysis, uint32_t rank, uint64_t time_us);

// From two times on a rank's own clock.
static inline struct when when_between(const struct analysis *analysis, uint32_t rank, double start_us,
                                       double end_us)
{
    double offset_us = (double)analysis->job.ranks[rank].offset_us;
    return (struct when){offset_us + start_us, offset_us + end_us};
}

static inline struct when when_until(const struct analysis *analysis, uint32_t rank, uint64_t end_us,
                                     uint64_t span_us)
{
    return when_between(analysis, rank, (double)end_us - (double)span_us, (double)end_us);
}
