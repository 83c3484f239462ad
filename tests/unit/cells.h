// A sheet's cells by the keys that JSON has, so that a test checks those too.
#pragma once

#include "analysis/sheet.h"

// The row must exist.
static inline union cell sheet_cell(const struct sheet *sheet, size_t row, const char *key)
{
    if (row >= sheet->row_count)
        abort();
    return *sheet_value(sheet, row, sheet_field(sheet, key));
}

static inline double sheet_number(const struct sheet *sheet, size_t row, const char *key)
{
    return sheet_cell(sheet, row, key).number;
}

static inline const char *sheet_text(const struct sheet *sheet, size_t row, const char *key)
{
    return sheet_cell(sheet, row, key).text;
}
