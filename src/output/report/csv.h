// Sheets as CSV.
#pragma once

#include "analysis/sheet.h"
#include "output/report/page.h"

// A line of keys, and a line for each row. What is unknown is empty, and no cell is a formula.
void csv_print_sheet(struct page *page, const struct sheet *sheet);
