#include "output/html/tables.h"

#include "analysis/regions/counters.h"
#include "analysis/tables.h"
#include "core/alloc.h"
#include "output/html/series.h"
#include "output/html/sites.h"
#include "output/report/json.h"

#include <string.h>

enum { MOST_ROWS = 10000, LEADING_ROWS = 50, MOST_MOMENTS = 50000 };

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

// Begins a table's object, and leaves it open. A null key stands for the column of sites.
static void put_heading(struct page *page, const char *name, const char *help, const struct sheet *sheet,
                        const key_list *columns, const char *sites)
{
    put_comma(page);
    buffer_format(&page->text, "{\"name\":\"%s\",\"row_count\":%zu", name, sheet->row_count);
    put_text(page, "help", help);
    buffer_text(&page->text, ",\"columns\":[");
    VEC_EACH (key, columns) {
        const struct field *field =
            *key ? &sheet->fields[sheet_field(sheet, *key)] : &(struct field){"sites", .title = sites};
        put_comma(page);
        buffer_format(&page->text, "{\"type\":\"%s\"", *key ? type_name(field->type) : "sites");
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
    put_heading(page, name, help, sheet, &columns, NULL);
    AUTO(projection_free) struct sheet shown = project(sheet, &columns, MOST_ROWS);
    put_rows(page, texts, "rows", &shown);
    buffer_text(&page->text, "}");
}

static void put_placing(struct page *page, const struct analysis *analysis, const struct page_spec *spec,
                        const struct sheet *sheet)
{
    put_text(page, "tab", spec->tab);
    put_text(page, "title", spec->title);
    put_text(page, "related", spec->related);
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

static void put_peaks(struct page *page, struct texts *texts, const struct analysis *analysis,
                      const struct table_spec *table, const key_list *keys)
{
    AUTO(bins_free) struct bins bins = bins_new(analysis, MOST_STEPS);
    AUTO(sheet_free) struct sheet peaks = table->page.peaks(&bins);
    AUTO(projection_free) struct sheet shown = project(&peaks, keys, SIZE_MAX);
    put_rows(page, texts, "peaks", &shown);
}

static void put_facts(struct page *page, struct texts *texts, const struct bins *steps,
                      const struct tree *tree, const struct table_spec *table, const struct sheet *sheet,
                      const struct sheet *shown)
{
    AUTO(series_free) struct series series = query_series(steps, table, NULL, sheet, SIZE_MAX);
    put_sites(page, texts, &series);
    if (!put_series_start(page, &series, sheet, shown))
        return;
    buffer_format(&page->text, ",\"order\":[%u,%u]", table->order[0], table->order[1]);
    if (series.rows_of_stacks)
        put_rows_of_nodes(page, tree, steps->analysis, series.rows_of_stacks);
    buffer_text(&page->text, "}");
}

// Those of its first view, with a null for its sites.
static key_list choose_columns(const struct table_spec *table, const struct sheet *sheet)
{
    key_list keys = {0};
    const char *const *shown = table->views[0].layout.keys, *sites = table->page.sites;
    for (size_t i = 0; i < LAYOUT_MAX_COLUMNS && shown[i]; i++) {
        size_t field = sheet_field(sheet, shown[i]);
        if (sites && strcmp(sites, sheet->fields[field].title ?: "") == 0) {
            VEC_PUSH(&keys, NULL);
            sites = NULL;
        } else if (!is_blank(sheet, field)) {
            VEC_PUSH(&keys, shown[i]);
        }
    }
    for (size_t field = table->has_counters ? counter_sheet_first(sheet) - 1 : SIZE_MAX;
         field < sheet->field_count; field++)
        VEC_PUSH(&keys, sheet->fields[field].key);
    if (sites)
        VEC_PUSH(&keys, NULL);
    return keys;
}

// A table that is too long keeps its first rows, and those that come first when the reader sorts it by a
// figure. A row of a tree keeps those above it.
static void cut_rows(const struct table_spec *table, const key_list *keys, struct sheet *sheet)
{
    size_t most = table->page.most_rows ?: MOST_ROWS;
    if (sheet->row_count <= most)
        return;
    AUTO(alloc_free) bool *stays = alloc_zeroed(sheet->row_count, sizeof *stays);
    const char *limit_by = table->views[0].limit_by;
    sheet_mark_largest(sheet, limit_by ? sheet_cell_of(sheet, sheet_field(sheet, limit_by)) : 0, most, stays);
    for (size_t i = keys->count; i--;) {
        size_t field = keys->items[i] ? sheet_field(sheet, keys->items[i]) : 0;
        enum field_type type = keys->items[i] ? sheet->fields[field].type : FIELD_TEXT;
        if (type >= FIELD_INTEGER)
            sheet_mark_largest(sheet, sheet_cell_of(sheet, field), LEADING_ROWS, stays);
        double below = 0;
        for (size_t row = sheet->row_count; type == FIELD_DEPTH && row--;) {
            double depth = sheet_value(sheet, row, field)->number;
            stays[row] |= depth < below;
            below = stays[row] ? depth : below;
        }
    }
    sheet_keep_rows(sheet, stays);
}

static void put_table(struct page *page, struct texts *texts, const struct bins *steps,
                      const struct tree *tree, const struct table_spec *table)
{
    AUTO(sheet_free) struct sheet sheet = query_run(steps->analysis, table);
    // A snapshot may have no rows at the end of the run, and some before.
    bool has_moments = table->is_snapshot && bins_count(steps) > 1;
    if (!sheet.row_count && !has_moments)
        return;
    AUTO(vec_free) key_list keys = choose_columns(table, &sheet);
    put_heading(page, table->views[0].name, table->views[0].help, &sheet, &keys, table->page.sites);
    put_placing(page, steps->analysis, &table->page, &sheet);
    cut_rows(table, &keys, &sheet);
    for (size_t i = 0; i < COUNT_OF(table->page.more_keys); i++)
        VEC_PUSH(&keys, table->page.more_keys[i]);
    AUTO(projection_free) struct sheet shown = project(&sheet, &keys, SIZE_MAX);
    put_rows(page, texts, "rows", &shown);
    if (has_moments)
        put_moments(page, texts, steps, table, &keys);
    else if (table->page.peaks)
        put_peaks(page, texts, steps->analysis, table, &keys);
    else if (table->emit && !table->is_snapshot)
        put_facts(page, texts, steps, tree, table, &sheet, &shown);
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
