// How a comparison knows a row of one profile in another.
#pragma once

#include "analysis/place.h"
#include "analysis/query/spec.h"
#include "core/buffer.h"

// What the items of one run are known by.
struct matching {
    const struct analysis *analysis;
    bool by_text;                   // every run has its source
    const struct table *other_side; // the homes of its functions; null among many runs
    struct table first_lines;       // by function
};

// One row of a table in one run.
struct item {
    const struct matching *matching;
    struct buffer identity; // equal for the same thing in another build
    const char *name, *file, *source;
    const char *parent; // of a region
    double line;
};

// A SET_OF(uint64_t) gets each function's name with each end of its file's path.
void homes_add(struct table *homes, const struct profile *profile);

struct matching matching_new(const struct analysis *analysis, bool by_text, const struct table *other_side);
void matching_free(struct matching *matching);

// For runs that are read one by one. A file is known by its path from the run's own folder, if it is below
// that.
static inline struct matching matching_among_runs(const struct analysis *analysis)
{
    return matching_new(analysis, true, NULL);
}

// Calls `take` for each row of a table that has the figure which its diff_spec names.
typedef void item_taker(void *context, const struct item *item, double value);
void items_visit(const struct matching *matching, const struct table_spec *table, item_taker *take,
                 void *context);

// Each fills in the whole item.
void item_identify_function(struct item *item, uint32_t function, bool is_own);
void item_identify_place(struct item *item, const struct place *place);

// Its name, after its parent's if it has one, as a string of `names`.
uint32_t item_intern_name(const struct item *item, struct profile *names);
