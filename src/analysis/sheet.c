#include "analysis/sheet.h"

#include "core/alloc.h"

#include <stdlib.h>
#include <string.h>

struct sheet sheet_new(const struct profile *profile, const struct field *fields)
{
    struct sheet sheet = {.profile = profile, .fields = fields};
    while (fields[sheet.field_count].key)
        sheet.row_cells = ++sheet.field_count;
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    VEC_EACH (text, &sheet->kept)
        free(*text);
    vec_free(&sheet->kept);
    vec_free(&sheet->cells);
    sheet->row_count = 0;
}

void sheet_add(struct sheet *sheet, const void *row)
{
    VEC_RESERVE(&sheet->cells, sheet->row_cells);
    memcpy(sheet->cells.items + sheet->cells.count, row, sheet->row_cells * sizeof(union cell));
    sheet->cells.count += sheet->row_cells;
    sheet->row_count++;
}

struct sheet sheet_of_row(const struct profile *profile, const struct field *fields, const void *row,
                          size_t size)
{
    struct sheet sheet = sheet_new(profile, fields);
    sheet.row_cells = size / sizeof(union cell);
    if (row)
        sheet_add(&sheet, row);
    return sheet;
}

struct sheet sheet_copy_rows(const struct sheet *sheet)
{
    struct sheet copy = *sheet;
    memset(&copy.cells, 0, sizeof copy.cells);
    memset(&copy.kept, 0, sizeof copy.kept);
    copy.row_count = 0;
    for (size_t row = 0; row < sheet->row_count; row++)
        sheet_add(&copy, sheet_row(sheet, row));
    return copy;
}

union cell sheet_keep(struct sheet *sheet, char *text)
{
    if (text)
        VEC_PUSH(&sheet->kept, text);
    return cell_text(text);
}

size_t sheet_field(const struct sheet *sheet, const char *key)
{
    for (size_t field = 0; field < sheet->field_count; field++)
        if (strcmp(sheet->fields[field].key, key) == 0)
            return field;
    abort();
}

struct standing {
    double values[2];
    size_t row;
};

struct ordering {
    const struct sheet *sheet;
    int (*compare)(const void *, const void *);
};

static int by_values(const void *first, const void *second, void *untyped)
{
    const struct standing *a = first, *b = second;
    const struct ordering *ordering = untyped;
    for (int i = 0; i < 2; i++)
        if (a->values[i] != b->values[i])
            return COMPARE(b->values[i], a->values[i]);
    int order = ordering->compare ? ordering->compare(sheet_row(ordering->sheet, a->row),
                                                      sheet_row(ordering->sheet, b->row))
                                  : 0;
    return order ?: COMPARE(a->row, b->row);
}

// Values are rounded, so that equal sums stay equal in whatever order they were added up.
static struct standing *rank_rows(const struct sheet *sheet, const uint16_t cells[2],
                                  int (*compare)(const void *, const void *))
{
    struct standing *order = alloc_zeroed(sheet->row_count + 1, sizeof *order);
    for (size_t row = 0; row < sheet->row_count; row++) {
        order[row].row = row;
        for (int i = 0; i < 2 && cells[i]; i++) {
            double value = sheet_row(sheet, row)[cells[i] - 1].number;
            order[row].values[i] = isnan(value) ? -INFINITY : rint(value * 1e9);
        }
    }
    qsort_r(order, sheet->row_count, sizeof *order, by_values, &(struct ordering){sheet, compare});
    return order;
}

// In place, cycle by cycle, since a sheet may be most of the program's memory.
void sheet_order(struct sheet *sheet, const uint16_t cells[2], int (*compare)(const void *, const void *))
{
    AUTO(alloc_free) struct standing *order = rank_rows(sheet, cells, compare);
    size_t size = sheet->row_cells * sizeof(union cell);
    AUTO(alloc_free) union cell *spare = alloc_zeroed(1, size);
    for (size_t start = 0; start < sheet->row_count; start++) {
        if (order[start].row == start)
            continue;
        memcpy(spare, sheet_row(sheet, start), size);
        for (size_t to = start, from; order[to].row != to; to = from) {
            from = order[to].row;
            memcpy(sheet->cells.items + to * sheet->row_cells, from == start ? spare : sheet_row(sheet, from),
                   size);
            order[to].row = to;
        }
    }
}

void sheet_mark_largest(const struct sheet *sheet, uint16_t cell, size_t count, bool *stays)
{
    AUTO(alloc_free) struct standing *order = rank_rows(sheet, (const uint16_t[2]){cell}, NULL);
    for (size_t i = 0; i < MIN(count, sheet->row_count); i++)
        stays[order[i].row] = true;
}

void sheet_keep_largest(struct sheet *sheet, const char *key, size_t count)
{
    if (count >= sheet->row_count)
        return;
    AUTO(alloc_free) bool *stays = alloc_zeroed(sheet->row_count, sizeof *stays);
    sheet_mark_largest(sheet, sheet_cell_of(sheet, sheet_field(sheet, key)), count, stays);
    sheet_keep_rows(sheet, stays);
}

void sheet_keep_rows(struct sheet *sheet, const bool *stays)
{
    size_t kept = 0;
    for (size_t row = 0; row < sheet->row_count; row++)
        if (stays[row] && kept++ != row)
            memcpy(sheet->cells.items + (kept - 1) * sheet->row_cells, sheet_row(sheet, row),
                   sheet->row_cells * sizeof(union cell));
    sheet->row_count = kept;
    sheet->cells.count = kept * sheet->row_cells;
}
