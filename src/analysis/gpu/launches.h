// When the work that a tally counts was done.
//
// A GPU's tallies are exact, but grow only when its driver hands over a batch of records. Its spans have
// their true times, but in a long trace neighbours share one. So the tallies give the amounts, and the spans
// divide them over time, for each kernel and call site whose spans hold about all its time.
#pragma once

#include "analysis/query/query.h"

struct launches {
    struct query *query;
    struct table groups;  // empty if times do not matter
    uint32_t *of_tallies; // by tally, its group's index plus 1
    uint32_t *next_spans; // by span, the index of its group's next plus 1
};

// It sets the query's caveat.
struct launches launches_find(struct query *query);
void launches_free(struct launches *launches);

// As query_add_counter, for a TALLY_GPU_WORK.
void launches_add(const struct launches *launches, double *cell, uint32_t tally, size_t counter,
                  double scale);
