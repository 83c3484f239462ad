#include "output/html/row_index.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "output/html/series.h"

#include <string.h>

struct named_row {
    uint64_t name; // a hash
    uint32_t row;
};

static uint64_t hash_cells(const struct row_index *index, const union cell *cells, uint64_t hash)
{
    for (size_t i = 0; index->keys[i]; i++) {
        const union cell *cell = &cells[i];
        if (index->types[i] < FIELD_FLAG)
            hash = hash_mix(hash, cell->text ? hash_bytes(cell->text, strlen(cell->text)) : 0);
        else
            hash = hash_mix(hash, isnan(cell->number) ? 0 : hash_bytes(&cell->number, sizeof cell->number));
    }
    return hash;
}

// By row. The caller frees it.
static uint64_t *name_rows(const struct row_index *index, const struct sheet *sheet)
{
    size_t fields[MOST_NAMING_KEYS], count = 0;
    for (; index->keys[count]; count++)
        fields[count] = sheet_field(sheet, index->keys[count]);
    AUTO(vec_free) VEC(uint64_t) above = {0};
    uint64_t *names = alloc_zeroed(sheet->row_count + 1, sizeof *names);
    for (size_t row = 0; row < sheet->row_count; row++) {
        size_t depth = sheet->fields[0].type == FIELD_DEPTH ? (size_t)sheet_row(sheet, row)->number : 0;
        above.count = MIN(above.count, depth);
        union cell cells[MOST_NAMING_KEYS] = {0};
        for (size_t i = 0; i < count; i++)
            cells[i] = sheet_row(sheet, row)[fields[i]];
        names[row] = hash_cells(index, cells, above.count ? above.items[above.count - 1] : 0);
        VEC_PUSH(&above, names[row]);
    }
    return names;
}

struct row_index row_index_new(const struct sheet *sheet, const char *const *keys)
{
    struct row_index index = {.rows = TABLE_OF(struct named_row, row)};
    for (size_t i = 0; keys[i]; i++) {
        index.keys[i] = keys[i];
        index.types[i] = sheet->fields[sheet_field(sheet, keys[i])].type;
    }
    AUTO(alloc_free) uint64_t *names = name_rows(&index, sheet);
    for (uint32_t row = MIN(sheet->row_count, MOST_TABLE_ROWS); row--;)
        ((struct named_row *)table_upsert(&index.rows, &names[row], NULL))->row = row;
    return index;
}

void row_index_free(struct row_index *index)
{
    table_free(&index->rows);
}

static uint32_t find(const struct row_index *index, uint64_t name)
{
    const struct named_row *found = table_find(&index->rows, &name);
    return found ? found->row : NO_ROW;
}

uint32_t row_index_find(const struct row_index *index, const union cell *cells)
{
    return find(index, hash_cells(index, cells, 0));
}

uint32_t *row_index_match(const struct row_index *index, const struct sheet *sheet)
{
    AUTO(alloc_free) uint64_t *names = name_rows(index, sheet);
    uint32_t *rows = alloc_zeroed(sheet->row_count + 1, sizeof *rows);
    for (size_t row = 0; row < sheet->row_count; row++)
        rows[row] = find(index, names[row]);
    return rows;
}
