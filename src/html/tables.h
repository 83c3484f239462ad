// Sheets as the page's tables.
#pragma once

#include "analysis/bins.h"
#include "html/data.h"

// Some of a sheet's fields, in its first rows. It must not outlive that sheet.
struct projection {
    struct field *fields;
    struct sheet sheet;
};

struct projection projection_new(const struct sheet *sheet, size_t most_rows,
                                 bool (*is_wanted)(const struct sheet *sheet, size_t field,
                                                   const void *context),
                                 const void *context);
void projection_free(struct projection *projection);

// Begins a table's object, and leaves it open. `keys` are its columns, and end with a null.
void put_table_start(struct page *page, const char *name, const char *help, const struct sheet *sheet,
                     const char *const *keys);

// The views of `sonde report` that have any rows. `bins` is null if the profile has lost its times.
void put_view_tables(struct page *page, const struct analysis *analysis, const struct bins *bins);
