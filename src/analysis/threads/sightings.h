// Where threads were before the end of the run, for the tables that are snapshots. The profile says where
// each thread was last seen. Of any earlier moment, it has the samples of the slice that ended then.
#pragma once

#include "analysis/query/query.h"

struct sighting {
    uint32_t step; // of the query's steps, or 0
    uint32_t thread, stack, state;
    double since_us; // on its rank's clock; NaN if unknown
    uint64_t object; // as in a sample
};

typedef VEC(struct sighting) sighting_list;

// Whether the query is of such moments: the end of each of its steps, or of a stretch that ends early.
static inline bool query_looks_back(const struct query *query)
{
    const struct analysis *analysis = query->analysis;
    return query->steps ||
           (analysis->stretch.is_part && analysis->stretch.end < bins_count(&analysis->slices));
}

// For each of them, where each selected thread spent most of that slice.
sighting_list sightings_find(const struct query *query);

#define STEP_COLUMN(row) COLUMN(row, step, FIELD_INTEGER, .is_for_page = true)
