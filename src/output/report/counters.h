// Sheets that end with counters, as in analysis/regions/counters.h, whose columns are known only from the
// profile.
#pragma once

#include "output/report/text.h"

// The layout's columns, and below them as many tables of counters as the page's width takes, each of which
// repeats the columns of text. Counters that have no value in any row are left out.
void counters_print_sheet(struct page *page, const struct sheet *sheet, const struct layout *layout,
                          size_t row_count);
