// Sheets as JSON. It is streamed, since a table may have millions of rows, and is valid for any bytes.
#pragma once

#include "analysis/sheet.h"
#include "output/report/page.h"

void json_put_string(struct page *page, const char *text);

void json_put_cell(struct page *page, const struct sheet *sheet, size_t row, size_t field);

// `"key": value` for some fields of one row, or for all, with commas between.
void json_put_fields(struct page *page, const struct sheet *sheet, size_t row, size_t first, size_t end);

static inline void json_put_members(struct page *page, const struct sheet *sheet, size_t row)
{
    json_put_fields(page, sheet, row, 0, sheet->field_count);
}

// An array with an object for each row.
void json_put_rows(struct page *page, const struct sheet *sheet);
