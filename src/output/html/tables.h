// Sheets as the page's tables.
#pragma once

#include "analysis/job/bins.h"
#include "output/html/rows.h"

// Begins a table's object, and leaves it open. `keys` are its columns, and end with a null.
void put_table_start(struct page *page, struct texts *texts, const char *name, const char *help,
                     const struct sheet *sheet, const char *const *keys);

// The views of `sonde report` that have any rows.
void put_view_tables(struct page *page, struct texts *texts, const struct bins *bins);
