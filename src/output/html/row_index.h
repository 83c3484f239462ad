// Finds the rows of a table that the page holds, by the cells that name them.
#pragma once

#include "analysis/sheet.h"

enum { MOST_NAMING_KEYS = 6 };

struct row_index {
    const char *keys[MOST_NAMING_KEYS + 1]; // end with a null
    enum field_type types[MOST_NAMING_KEYS];
    struct table rows;
};

// A row of a tree is also named by those above it. Of rows with one name, the first is found.
struct row_index row_index_new(const struct sheet *sheet, const char *const *keys);
void row_index_free(struct row_index *index);

// NO_ROW if there is none. There is a cell for each key.
uint32_t row_index_find(const struct row_index *index, const union cell *cells);

// The same for each row of a sheet that has those keys. The caller frees it.
uint32_t *row_index_match(const struct row_index *index, const struct sheet *sheet);
