// A sheet as a table that fits the page.
#pragma once

#include "analysis/sheet.h"
#include "output/report/page.h"

enum { LAYOUT_MAX_COLUMNS = 12 };

struct layout {
    // The fields to show, in order. A stack goes on lines of its own below its row. A column with no
    // text in any row is left out.
    const char *keys[LAYOUT_MAX_COLUMNS];
    const char *heading; // stands for the first title, and the rows are indented below it
    bool is_bare;        // no titles; the rows are indented
};

// Prints the first `row_count` rows. Where a shown line's source is `stale`, it is marked and explained.
void text_print_sheet(struct page *page, const struct sheet *sheet, const struct layout *layout,
                      size_t row_count);
