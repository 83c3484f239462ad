// Sheets as JSON. It is streamed, since a table may have millions of rows, and is valid for any bytes.
#pragma once

#include "analysis/sheet.h"
#include "output/report/page.h"

// It rises only when a name goes or changes its meaning.
enum { SCHEMA_VERSION = 1 };

void json_put_string(struct page *page, const char *text);

void json_put_cell(struct page *page, const struct sheet *sheet, size_t row, size_t field);

// `"key": value` for each field of one row, with commas between.
void json_put_members(struct page *page, const struct sheet *sheet, size_t row);

// An array with an object for each row. The fields from `first` on go in an object of their own, under `key`.
void json_put_nested_rows(struct page *page, const struct sheet *sheet, const char *key, size_t first);

static inline void json_put_rows(struct page *page, const struct sheet *sheet)
{
    json_put_nested_rows(page, sheet, NULL, sheet->field_count);
}
