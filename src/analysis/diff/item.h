// How a comparison knows a row of one profile in another.
#pragma once

#include "analysis/place.h"
#include "core/buffer.h"

// What the items of one run are known by.
struct matching {
    const struct analysis *analysis;
    bool by_text;                   // every run has its source
    const struct table *other_side; // the homes of its functions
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

// Each fills in the whole item.
void item_identify_function(struct item *item, uint32_t function, bool is_own);
void item_identify_place(struct item *item, const struct place *place);
