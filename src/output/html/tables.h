// Sheets as the page's tables.
#pragma once

#include "analysis/query/bins.h"
#include "output/html/tree.h"

// `keys` are its columns, and end with a null.
void put_plain_table(struct page *page, struct texts *texts, const char *name, const char *help,
                     const struct sheet *sheet, const char *const *keys);

// Those of the list that have a tab and any rows. The tree has been put already.
void put_listed_tables(struct page *page, struct texts *texts, const struct bins *steps,
                       const struct tree *tree);
