// Counters as the last columns of a table, and the counts of the whole run.
#pragma once

#include "analysis/query/query.h"
#include "hardware/counters/figures.h"

// The member `counted` of a typed row.
struct counted {
    double percent; // the least of its counters'
    // Until counters_emit: its tallies of events, and their sums in the whole run.
    VEC(uint32_t) tallies;
    VEC(struct set_sum) sets;
};

// It is the last of the table's own fields.
#define COUNTED_COLUMN(row)                                                                  \
    {                                                                                        \
        "counted_percent", FIELD_PERCENT, "counted", ROLE_OTHER, CELL(row, counted.percent), \
            .precedes_counters = true                                                        \
    }

// Adds a column for each counter that was asked for, before the first row. The caller frees the labels.
struct labels *counters_add_columns(struct query *query);

void counted_add(struct counted *counted, const struct analysis *analysis, uint32_t tally);

// Gives a row's facts, and frees its lists. `calls` is as for figure_of_counter.
void counters_emit(struct query *query, const struct labels *labels, struct counted *counted, double calls);

// The index of such a sheet's first counter.
static inline size_t counter_sheet_first(const struct sheet *sheet)
{
    for (size_t field = 0; field < sheet->field_count; field++)
        if (sheet->fields[field].precedes_counters)
            return field + 1;
    abort();
}

// The sum, and then each core of each rank. Empty without --counters, or for some threads or regions.
extern const struct table_spec run_counters_table;

// A counter or ratio of the whole run, by its name in --counters. NaN if it was not counted.
double run_counter(const struct analysis *analysis, const char *label);

// Adds the counters that have no values, by reason, to a sheet of gaps.
void counters_add_gaps(const struct analysis *analysis, struct sheet *gaps);
