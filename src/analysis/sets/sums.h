// The lines, files and findings of a set, added up over its runs.
//
// That costs several times what reading a run does. So of many runs, sorted by their wall time, one stands
// for each stretch of like ones.
#pragma once

#include "analysis/query/spec.h"
#include "analysis/sets/run.h"

struct sum_row {
    const char *name, *file;
    double line;
    const char *source;
    double time_s, percent, runs; // the share is of the CPU time for code, and else of the wall time
};

struct sum_table {
    const struct table_spec *spec;
    struct sheet sheet; // the most time first
};

// A finding at one line. The texts are of the run in which it cost most.
struct set_finding_row {
    const char *id, *text, *advice, *file;
    double line, seconds, runs;
    const char *example; // that run's profile
    double example_s;
};

struct sums {
    VEC(struct sum_table) tables; // those of the list that `sonde diff` compares by time
    struct sheet findings;
    size_t runs_read;
};

// Reads some of the runs again, or with `is_exact` all. It also finds the places of those that stand out.
struct sums sums_measure(const run_list *runs, struct run_texts *texts, const struct selection *selection,
                         bool is_exact);
void sums_free(struct sums *sums);

// Whether a set has this view of a table.
bool sums_cover(const struct table_spec *table, const struct view *view);

// Null for a table that is not added up.
const struct sheet *sums_sheet(const struct sums *sums, const struct table_spec *table);
