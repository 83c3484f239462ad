// The engine, which adds up a table's facts for the whole run, for a stretch of it, or step by step.
//
// A table's `emit` finds a row by its key, and gives each *fact*: a cell of that row, a time and an amount.
//
//     struct file_row *row = query_row(query, &key);
//     query_add(query, &row->read_bytes, query_when(query, rank, time_us), bytes);
//
// A cell is a sum unless its field says ROLE_PEAK. It need not be a field: a ratio may be of cells that are
// not shown. A stretch has only the rows with facts in it.
#pragma once

#include "analysis/query/growth.h"
#include "analysis/query/series.h"
#include "analysis/query/spec.h"
#include "analysis/query/stretch.h"

struct query {
    const struct analysis *analysis;
    const struct profile *profile;
    const void *argument;     // or null
    int variant;              // the spec's
    bool is_timed;            // else the times of facts do not matter
    const struct bins *steps; // if it is run step by step, when only facts matter; else null
    struct table rows;        // in the order of their first use
    struct sheet sheet;       // keeps the rows' texts; `emit` may set its `lack` and `caveat`

    // The engine's own.
    struct series *series;
    uint32_t series_rows;
    bool *is_peak;    // by cell
    bool needs_facts; // for a row to be present
    VEC(bool) is_present;
    double whole;
    struct site *sites; // by stack, once they are needed
    uint32_t site;      // that `site_cell` stands for; or NO_ROW
    double site_cell;
};

struct sheet query_run_for(const struct analysis *analysis, const struct table_spec *spec,
                           const void *argument);

static inline struct sheet query_run(const struct analysis *analysis, const struct table_spec *spec)
{
    return query_run_for(analysis, spec, NULL);
}

// The facts of the first rows of `whole`, which is the table's sheet for the whole run.
struct series query_series(const struct bins *steps, const struct table_spec *spec, const void *argument,
                           const struct sheet *whole, size_t row_count);

// The rows of a snapshot at the end of each step.
struct sheet query_snapshots(const struct bins *steps, const struct table_spec *spec);

// The row with this key, which is added if it is new. Pointers to rows do not survive that.
__attribute__((returns_nonnull)) void *query_row(struct query *query, const void *key);

#define QUERY_EACH(type, row, query)                                          \
    for (struct type *row = (query)->rows.rows;                               \
         row && (void *)row < table_row(&(query)->rows, (query)->rows.count); \
         row = (void *)((char *)row + (query)->rows.row_size))

// A new row with no key, which every stretch has.
__attribute__((returns_nonnull)) void *query_append(struct query *query);

// For a table whose columns depend on the profile, before its first row, unless it is run step by step. The
// sheet takes over the fields.
void query_set_fields(struct query *query, struct field *fields, size_t more_cells);

// It ignores NaN.
void query_add(struct query *query, double *cell, struct when when, double amount);

// All the growth of a tally's counter, times `scale`.
void query_add_counter(struct query *query, double *cell, uint32_t tally, size_t counter, double scale);

// To what ratios with no divisor are of. With a null cell, query_add does the same.
static inline void query_add_whole(struct query *query, struct when when, double amount)
{
    query_add(query, NULL, when, amount);
}

// For a table whose rows come from several lines, and that names a column for them in its page_spec. The
// facts of this cell say how much of a row came from one site. They count only step by step. It lasts until
// the next.
double *query_site(struct query *query, const void *row, struct site site);

// The same for the time of a sample, at its own site.
void query_add_sample_site(struct query *query, const void *row, const struct sample *sample);

// Gives the facts of ROLE_SELF and ROLE_TOTAL, and makes the CPU time the whole. `rows` has, by stack, the
// index of its row or NO_ROW.
void query_add_stacks(struct query *query, const uint32_t *rows);

// Preorder jumps about in memory. This asks early for the stack that comes a little after a place, and
// returns its id.
static inline uint32_t analysis_prefetch_stack(const struct analysis *analysis, uint32_t at)
{
    uint32_t id = analysis->preorder[MIN(at + 2 * TABLE_LOOKAHEAD, analysis->stacks[0].size - 1)];
    __builtin_prefetch(&analysis->stacks[id]);
    return id;
}

// As when_written, but it costs nothing if times do not matter.
static inline struct when query_when(const struct query *query, uint32_t rank, uint64_t time_us)
{
    return query->is_timed ? when_written(query->analysis, rank, time_us) : (struct when){0};
}

static inline struct when query_when_sampled(const struct query *query, const struct sample *sample)
{
    return query->is_timed ? when_written(query->analysis, rank_of_thread(query->profile, sample->thread),
                                          sample->time_us)
                           : (struct when){0};
}
