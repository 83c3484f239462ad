#include "output/html/tables.h"

#include "analysis/regions/counters.h"
#include "core/alloc.h"
#include "output/html/fillers.h"
#include "output/html/whereabouts.h"
#include "output/report/json.h"

#include <string.h>

// The page itself narrows the first four, from the call tree.
static const struct shown_view {
    const char *name;
    series_filler *fill;
    const char *naming_keys[MOST_NAMING_KEYS + 1];
    void (*put_moments)(struct page *page, struct texts *texts, const struct bins *bins);
} shown_views[] = {
    {"own-lines"},
    {"functions"},
    {"lines"},
    {"modules"},
    {"events", fill_events, {"event", "function", "module", "file", "line"}},
    {"waits", fill_waits, {SITE_KEYS}},
    {"where", .put_moments = put_thread_moments},
    {"regions", fill_regions, {"name"}},
    {"counters", fill_counters, {"where"}},
    {"mpi", fill_mpi_calls, {"function"}},
    {"mpi-sites", fill_mpi_calls, {"function", "caller", "module", "file", "line"}},
    {"mpi-sizes", fill_mpi_sizes, {"function", "min_bytes"}},
    {"ranks", fill_ranks, {"rank"}},
    {"where-ranks", .put_moments = put_rank_moments},
    {"kernels", fill_gpu_work, {"name"}},
    {"copies", fill_gpu_work, {"direction"}},
    {"gpu-waits", fill_gpu_waits, {"call", "function", "file", "line"}},
    {"gpu-idle", fill_gpu_idle, {SITE_KEYS}},
    {"gpus", fill_gpus, {"uuid"}},
    {"threads", fill_threads, {"rank", "tid", "start_s"}},
    {"processes", fill_processes, {"rank", "pid", "start_s"}},
};

// Some of a sheet's fields, in its first rows. It must not outlive that sheet.
struct projection {
    struct field *fields;
    struct sheet sheet;
};

static void projection_free(struct projection *projection)
{
    sheet_free(&projection->sheet);
    alloc_free(&projection->fields);
}

// A place goes with its line, and a depth with its name. The source shows the totals and counts of lines, and
// a library's function leads to the user's line that calls it.
static bool is_shown(const struct sheet *sheet, size_t field, const char *const *keys)
{
    const struct field *fields = sheet->fields;
    bool is_companion =
        field && (fields[field - 1].type == FIELD_PLACE || fields[field - 1].type == FIELD_DEPTH);
    if (fields[0].type == FIELD_PLACE &&
        (strcmp(fields[field].key, "total_s") == 0 || strcmp(fields[field].key, "count") == 0))
        return true;
    if (strcmp(fields[field].key, "own_file") == 0 || strcmp(fields[field].key, "own_line") == 0)
        return true;
    for (const char *const *key = keys; *key; key++)
        if (strcmp(*key, fields[field].key) == 0 ||
            (is_companion && strcmp(*key, fields[field - 1].key) == 0))
            return true;
    return false;
}

static struct projection project(const struct sheet *sheet, const char *const *keys)
{
    struct field *fields = alloc_zeroed(sheet->field_count + 1, sizeof *fields);
    AUTO(vec_free) VEC(size_t) chosen = {0};
    for (size_t field = 0; field < sheet->field_count; field++)
        if (is_shown(sheet, field, keys))
            fields[VEC_PUSH(&chosen, field)] = sheet->fields[field];
    struct projection projection = {fields, sheet_new(sheet->profile, fields)};
    AUTO(alloc_free) union cell *cells = alloc_zeroed(chosen.count + 1, sizeof *cells);
    for (size_t row = 0; row < MIN(sheet->row_count, MOST_TABLE_ROWS); row++) {
        for (size_t i = 0; i < chosen.count; i++)
            cells[i] = sheet_row(sheet, row)[chosen.items[i]];
        sheet_add(&projection.sheet, cells);
    }
    return projection;
}

static void put_column(struct page *page, const struct field *field)
{
    static const char *const types[] = {
        [FIELD_TEXT] = "text",       [FIELD_FUNCTION] = "function", [FIELD_PATH] = "path",
        [FIELD_PLACE] = "place",     [FIELD_COMMAND] = "command",   [FIELD_STACK] = "stack",
        [FIELD_FLAG] = "flag",       [FIELD_DEPTH] = "depth",       [FIELD_INTEGER] = "integer",
        [FIELD_SECONDS] = "seconds", [FIELD_BYTES] = "bytes",       [FIELD_PERCENT] = "percent",
        [FIELD_COUNT] = "count",     [FIELD_DURATION] = "duration", [FIELD_RATIO] = "ratio",
    };
    put_comma(page);
    buffer_format(&page->text, "{\"type\":\"%s\",\"key\":", types[field->type]);
    json_put_string(page, field->key);
    put_key(page, "title");
    json_put_string(page, field->title ?: field->key);
    buffer_text(&page->text, "}");
}

void put_table_start(struct page *page, struct texts *texts, const char *name, const char *help,
                     const struct sheet *sheet, const char *const *keys)
{
    put_comma(page);
    buffer_format(&page->text, "{\"name\":\"%s\",\"row_count\":%zu,\"help\":", name, sheet->row_count);
    json_put_string(page, help);
    buffer_text(&page->text, ",\"columns\":[");
    for (const char *const *key = keys; *key; key++)
        put_column(page, &sheet->fields[sheet_field(sheet, *key)]);
    buffer_text(&page->text, "]");
    AUTO(projection_free) struct projection shown = project(sheet, keys);
    put_rows(page, texts, "rows", &shown.sheet);
}

static void put_view(struct page *page, struct texts *texts, const struct bins *bins, const struct view *view,
                     const struct shown_view *shown)
{
    AUTO(sheet_free) struct sheet sheet = view->build(bins->analysis);
    if (!sheet.row_count)
        return;
    AUTO(vec_free) VEC(const char *) keys = {0};
    for (size_t i = 0; i < LAYOUT_MAX_COLUMNS && view->layout.keys[i]; i++)
        VEC_PUSH(&keys, view->layout.keys[i]);
    for (size_t field = view->has_counters ? counter_sheet_first(&sheet) - 1 : SIZE_MAX;
         field < sheet.field_count; field++)
        VEC_PUSH(&keys, sheet.fields[field].key);
    VEC_PUSH(&keys, NULL);
    put_table_start(page, texts, view->name, view->help, &sheet, keys.items);
    if (shown->put_moments && bins_count(bins) > 1)
        shown->put_moments(page, texts, bins);
    if (shown->fill && bins_count(bins) > 1) {
        AUTO(series_free) struct series series = series_new(bins);
        AUTO(row_index_free) struct row_index rows = row_index_new(&sheet, shown->naming_keys);
        shown->fill(&(struct filling){&series, bins->analysis, view, &sheet, &rows});
        put_series(page, &series);
    }
    buffer_text(&page->text, "}");
}

void put_view_tables(struct page *page, struct texts *texts, const struct bins *bins)
{
    put_key(page, "tables");
    buffer_text(&page->text, "[");
    for (size_t i = 0; i < COUNT_OF(shown_views); i++)
        for (const struct view *view = views; view->name; view++)
            if (strcmp(view->name, shown_views[i].name) == 0)
                put_view(page, texts, bins, view, &shown_views[i]);
    buffer_text(&page->text, "]");
}
