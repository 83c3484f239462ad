#include "output/html/tables.h"

#include "analysis/regions/counters.h"
#include "analysis/tables.h"
#include "core/alloc.h"
#include "output/html/series.h"
#include "output/report/json.h"

#include <string.h>

enum { MOST_ROWS = 10000, MOST_MOMENTS = 50000 };

typedef VEC(const char *) key_list;

// The first rows of a sheet, with the fields that the page needs: a place goes with its line, and a depth
// with its name. It shares that sheet's rows, so only its fields are to be freed.
static struct sheet project(const struct sheet *sheet, const key_list *keys, size_t most_rows)
{
    struct field *fields = alloc_zeroed(sheet->field_count + 1, sizeof *fields);
    struct sheet shown = {sheet->profile,
                          fields,
                          0,
                          MIN(sheet->row_count, most_rows),
                          sheet->row_cells,
                          .cells.items = sheet->cells.items};
    bool is_companion = false;
    for (size_t i = 0; i < sheet->field_count; i++) {
        bool is_shown = is_companion || sheet->fields[i].is_for_page;
        VEC_EACH (key, keys)
            is_shown |= *key && strcmp(*key, sheet->fields[i].key) == 0;
        is_companion =
            is_shown && (sheet->fields[i].type == FIELD_PLACE || sheet->fields[i].type == FIELD_DEPTH);
        fields[shown.field_count] = is_shown ? sheet->fields[i] : (struct field){0};
        fields[shown.field_count].cell = sheet_cell_of(sheet, i);
        shown.field_count += is_shown;
    }
    return shown;
}

static void projection_free(struct sheet *shown)
{
    free((void *)shown->fields);
}

static void put_text(struct page *page, const char *key, const char *text)
{
    put_key(page, key);
    json_put_string(page, text);
}

// Begins a table's object, and leaves it open.
static void put_heading(struct page *page, const char *name, const char *help, const struct sheet *sheet,
                        const key_list *columns)
{
    put_comma(page);
    buffer_format(&page->text, "{\"name\":\"%s\",\"row_count\":%zu", name, sheet->row_count);
    put_text(page, "help", help);
    buffer_text(&page->text, ",\"columns\":[");
    VEC_EACH (key, columns) {
        const struct field *field = &sheet->fields[sheet_field(sheet, *key)];
        put_comma(page);
        buffer_format(&page->text, "{\"type\":\"%s\"", type_name(field->type));
        put_text(page, "key", field->key);
        put_text(page, "title", field->title ?: field->key);
        buffer_text(&page->text, "}");
    }
    buffer_text(&page->text, "]");
}

void put_plain_table(struct page *page, struct texts *texts, const char *name, const char *help,
                     const struct sheet *sheet, const char *const *keys)
{
    AUTO(vec_free) key_list columns = {0};
    while (*keys)
        VEC_PUSH(&columns, *keys++);
    put_heading(page, name, help, sheet, &columns);
    AUTO(projection_free) struct sheet shown = project(sheet, &columns, MOST_ROWS);
    put_rows(page, texts, "rows", &shown);
    buffer_text(&page->text, "}");
}

static void put_placing(struct page *page, const struct analysis *analysis, const struct page_spec *spec,
                        const struct sheet *sheet)
{
    put_text(page, "tab", spec->tab);
    put_text(page, "title", spec->title);
    if (!spec->overview.order || (spec->overview.matters && !spec->overview.matters(analysis, sheet)))
        return;
    buffer_format(&page->text, ",\"overview\":{\"order\":%d", spec->overview.order);
    put_text(page, "title", spec->overview.title ?: spec->title);
    put_text(page, "by", spec->overview.by);
    buffer_text(&page->text, "}");
}

static void put_moments(struct page *page, struct texts *texts, const struct bins *steps,
                        const struct table_spec *table, const key_list *keys)
{
    AUTO(sheet_free) struct sheet moments = query_snapshots(steps, table);
    AUTO(projection_free) struct sheet shown = project(&moments, keys, MOST_MOMENTS);
    if (moments.row_count <= MOST_MOMENTS)
        put_rows(page, texts, "moments", &shown);
    else
        put_text(page, "lack", "The threads were at too many places for the page to hold them over time.");
}

static bool is_blank(const struct sheet *sheet, size_t field)
{
    bool is_blank = sheet->fields[field].is_sparse;
    for (size_t row = 0; is_blank && row < sheet->row_count; row++)
        is_blank = cell_is_blank(sheet->fields[field].type, sheet_value(sheet, row, field)->number);
    return is_blank;
}

static void put_table(struct page *page, struct texts *texts, const struct bins *steps,
                      const struct tree *tree, const struct table_spec *table)
{
    const struct view *view = &table->views[0];
    AUTO(sheet_free) struct sheet sheet = query_run(steps->analysis, table);
    // A snapshot may have no rows at the end of the run, and some before.
    if (!sheet.row_count && !(table->is_snapshot && bins_count(steps) > 1))
        return;
    AUTO(vec_free) key_list keys = {0};
    for (size_t i = 0; i < LAYOUT_MAX_COLUMNS && view->layout.keys[i]; i++)
        if (!is_blank(&sheet, sheet_field(&sheet, view->layout.keys[i])))
            VEC_PUSH(&keys, view->layout.keys[i]);
    for (size_t field = table->has_counters ? counter_sheet_first(&sheet) - 1 : SIZE_MAX;
         field < sheet.field_count; field++)
        VEC_PUSH(&keys, sheet.fields[field].key);
    put_heading(page, view->name, view->help, &sheet, &keys);
    put_placing(page, steps->analysis, &table->page, &sheet);
    for (size_t i = 0; i < COUNT_OF(table->page.more_keys); i++)
        VEC_PUSH(&keys, table->page.more_keys[i]);
    AUTO(projection_free) struct sheet shown = project(&sheet, &keys, MOST_ROWS);
    put_rows(page, texts, "rows", &shown);
    if (bins_count(steps) > 1 && table->is_snapshot) {
        put_moments(page, texts, steps, table, &keys);
    } else if (bins_count(steps) > 1 && table->emit) {
        AUTO(series_free) struct series series = query_series(steps, table, NULL, &sheet, MOST_ROWS);
        if (put_series_start(page, &series, &sheet, &shown)) {
            buffer_format(&page->text, ",\"order\":[%u,%u]", table->order[0], table->order[1]);
            if (series.rows_of_stacks)
                put_rows_of_nodes(page, tree, steps->analysis, series.rows_of_stacks);
            buffer_text(&page->text, "}");
        }
    }
    buffer_text(&page->text, "}");
}

void put_listed_tables(struct page *page, struct texts *texts, const struct bins *steps,
                       const struct tree *tree)
{
    put_key(page, "tables");
    buffer_text(&page->text, "[");
    TABLES_EACH (table)
        if (table->page.tab)
            put_table(page, texts, steps, tree, table);
    buffer_text(&page->text, "]");
}
