#include "output/report/counters.h"

#include "analysis/regions/counters.h"

#include <string.h>

enum { NAME_COLUMNS = 30, COUNT_COLUMNS = 14, FIGURE_COLUMNS = 8, GAP = 2 };

// NaN if it has no value.
static double least_of(const struct sheet *sheet, size_t field, size_t row_count)
{
    double least = NAN;
    for (size_t row = 0; row < row_count; row++)
        least = fmin(least, sheet_value(sheet, row, field)->number);
    return least;
}

// Adds columns from `*field` on to the layout's first `count`, and says whether there were any.
static bool fill_layout(const struct page *page, const struct sheet *sheet, size_t row_count, size_t *field,
                        struct layout *layout, size_t count)
{
    size_t first = count, width = NAME_COLUMNS;
    for (; *field < sheet->field_count && count < LAYOUT_MAX_COLUMNS - 1; ++*field) {
        const struct field *column = &sheet->fields[*field];
        if (isnan(least_of(sheet, *field, row_count)))
            continue;
        size_t least = column->type == FIELD_COUNT ? COUNT_COLUMNS : FIGURE_COLUMNS;
        width += GAP + MAX(strlen(column->key), least);
        if (count > first && width > page->width)
            break;
        layout->keys[count++] = column->key;
    }
    return count > first;
}

void counters_print_sheet(struct page *page, const struct sheet *sheet, const struct layout *layout,
                          size_t row_count)
{
    row_count = MIN(row_count, sheet->row_count);
    struct layout names = {.heading = layout->heading ? "Counters" : NULL};
    size_t name_count = 0;
    for (const char *key;
         (key = layout->keys[name_count]) && sheet->fields[sheet_field(sheet, key)].type < FIELD_INTEGER;)
        names.keys[name_count++] = key;
    bool has_printed = layout->keys[name_count];
    if (has_printed)
        text_print_sheet(page, sheet, layout, row_count);

    size_t field = counter_sheet_first(sheet);
    bool has_estimates = least_of(sheet, field - 1, row_count) < 100;
    if (has_estimates)
        names.keys[name_count++] = sheet->fields[field - 1].key;
    for (struct layout table = names; fill_layout(page, sheet, row_count, &field, &table, name_count);
         table = names) {
        if (has_printed)
            page_end_line(page);
        text_print_sheet(page, sheet, &table, row_count);
        has_printed = true;
    }
    if (has_estimates)
        page_say(
            page, STYLE_FAINT,
            "  Below 100%% counted, a count is an estimate: its counter ran for only a part of the time.");
}
