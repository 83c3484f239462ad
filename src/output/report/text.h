// A sheet as a table that fits the page.
#pragma once

#include "analysis/query/spec.h"
#include "output/report/page.h"

// Prints the first `row_count` rows. Where a shown line's source is `stale`, it is marked and explained.
void text_print_sheet(struct page *page, const struct sheet *sheet, const struct layout *layout,
                      size_t row_count);
