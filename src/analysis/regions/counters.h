// Counters as the last columns of a sheet, and the counts of the whole run.
#pragma once

#include "analysis/analysis.h"
#include "hardware/counters/figures.h"

// The tallies of events that belong to one row of a sheet.
struct set_sums {
    VEC(struct set_sum) sets;
};

void set_sums_add(struct set_sums *sums, const struct analysis *analysis, uint32_t tally);

// A sheet with `fields`, then "counted_percent", then one for each counter that was asked for. `labels` gets
// those; free it.
struct sheet counter_sheet_new(const struct profile *profile, const struct field *fields,
                               struct labels **labels);

// Adds a row, of which `cells` has those for `fields`, and frees the sums. `calls` is as for
// figure_of_counter.
void counter_sheet_add(struct sheet *sheet, const union cell *cells, const struct labels *labels,
                       struct set_sums *sums, double calls);

// The index of such a sheet's first counter.
static inline size_t counter_sheet_first(const struct sheet *sheet)
{
    return sheet_field(sheet, "counted_percent") + 1;
}

// The sum, and then each core of each rank. Empty without --counters, or for a part of the job.
struct sheet run_counters_sheet(const struct analysis *analysis);

// Adds the counters that have no values, by reason, to a sheet of what, why and remedy.
void counters_add_gaps(const struct analysis *analysis, struct sheet *gaps);
