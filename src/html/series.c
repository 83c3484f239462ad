#include "html/series.h"

#include "analysis/counters.h"
#include "analysis/mpi/rank_times.h"
#include "analysis/site.h"
#include "channel/regions.h"
#include "core/alloc.h"
#include "html/tables.h"
#include "report/json.h"

#include <string.h>

enum { MOST_CELLS = 300000, MOST_TALLIES_REPLAYED = 30000000 };

// The page gets whole numbers.
#define TICKS_PER_SECOND 1e9

struct series_cell {
    uint32_t bin, row, field;
    uint32_t unused; // so that the key has no padding
    double value;
};

static bool is_among(const char *key, const char *const *keys)
{
    while (*keys && strcmp(*keys, key) != 0)
        keys++;
    return *keys;
}

static bool names_its_row(const struct sheet *sheet, size_t field, __attribute__((unused)) const void *unused)
{
    static const char *const keys[] = {"function", "name", "direction", "call",  "caller", "state",
                                       "file",     "line", "source",    "depth", NULL};
    return is_among(sheet->fields[field].key, keys);
}

static bool is_sum(const struct field *field)
{
    static const char *const keys[] = {"calls", "bytes", "time_s", "total_s", "self_s", NULL};
    return is_among(field->key, keys);
}

static bool is_time(const struct field *field)
{
    return field->type == FIELD_SECONDS || field->type == FIELD_DURATION;
}

// By row of the sheet, its row in the series. The caller frees it.
static uint32_t *find_rows(struct series *series, const struct sheet *sheet)
{
    AUTO(projection_free) struct projection labels = projection_new(sheet, SIZE_MAX, names_its_row, NULL);
    AUTO(buffer_free) struct buffer text = {0};
    AUTO(vec_free) VEC(uint32_t) ancestors = {0};
    uint32_t *rows = alloc_zeroed(sheet->row_count + 1, sizeof *rows);
    for (size_t row = 0; row < sheet->row_count; row++) {
        size_t depth = sheet->fields[0].type == FIELD_DEPTH ? (size_t)sheet_row(sheet, row)->number : 0;
        ancestors.count = MIN(ancestors.count, depth);
        struct page page = {.text = text};
        buffer_truncate(&page.text, 0);
        buffer_format(&page.text, "%u ", ancestors.count ? ancestors.items[ancestors.count - 1] : 0);
        json_put_members(&page, &labels.sheet, row);
        text = page.text;
        rows[row] = profile_intern(series->labels, text.bytes);
        VEC_PUSH(&ancestors, rows[row]);
    }
    return rows;
}

static void add(struct series *series, uint32_t bin, uint32_t row, size_t field, double value)
{
    struct series_cell key = {bin, row, (uint32_t)field};
    ((struct series_cell *)table_upsert(&series->cells, &key, NULL))->value += value;
}

// Adds how far the sums have grown since the sheet before, which `reached` remembers as cells of bin 0.
static void add_growth(struct series *series, uint32_t bin, const struct sheet *sheet, struct table *reached)
{
    AUTO(alloc_free) uint32_t *rows = find_rows(series, sheet);
    AUTO(table_free) struct table sums = TABLE_OF(struct series_cell, value);
    for (uint32_t field = 0; field < sheet->field_count; field++) {
        for (size_t row = 0; is_sum(&sheet->fields[field]) && row < sheet->row_count; row++) {
            struct series_cell *sum = table_upsert(&sums, &(struct series_cell){0, rows[row], field}, NULL);
            sum->value += sheet_row(sheet, row)[field].number;
        }
    }
    TABLE_EACH (const struct series_cell, sum, &sums) {
        struct series_cell *before = table_upsert(reached, sum, NULL);
        if (isnan(sum->value) || sum->value == before->value)
            continue;
        add(series, bin, sum->row, sum->field, sum->value - before->value);
        before->value = sum->value;
    }
}

static int in_order(const void *first, const void *second)
{
    return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

// Plays the counts back, and asks the view for its sheet at the end of each bin.
void series_of_tallies(struct series *series, const struct bins *bins, const struct view *view,
                       const struct sheet *whole)
{
    const struct profile *profile = bins->analysis->profile;
    const struct table *counts = &profile->tables[ROW_COUNT];
    if ((double)profile_count(profile, ROW_TALLY) * bins_count(bins) > MOST_TALLIES_REPLAYED)
        return;
    AUTO(vec_free) VEC(uint64_t) order = {0}; // a bin above an index
    TABLE_EACH (const struct count, count, counts) {
        uint32_t rank = rank_of_thread(profile, profile_tally(profile, count->tally)->thread);
        VEC_PUSH(&order, (uint64_t)bin_of_row(bins, rank, count->time_us) << 32 | table_index(counts, count));
    }
    VEC_SORT(&order, in_order);

    AUTO(alloc_free) uint32_t *rows_in_final_order = find_rows(series, whole);
    AUTO(table_free) struct table reached = TABLE_OF(struct series_cell, value);
    struct analysis so_far = *bins->analysis;
    AUTO(alloc_free)
    uint64_t *values = so_far.tallies.values = tallies_blank_values(profile, &so_far.tallies);
    for (size_t i = 0; i < order.count && series->cells.count <= MOST_CELLS; i++) {
        uint32_t bin = order.items[i] >> 32;
        tallies_apply(&so_far.tallies, profile, table_row(counts, (uint32_t)order.items[i]));
        if (i + 1 < order.count && order.items[i + 1] >> 32 == bin)
            continue;
        AUTO(sheet_free) struct sheet sheet = view->build(&so_far);
        add_growth(series, bin, &sheet, &reached);
    }
}

void series_of_regions(struct series *series, const struct bins *bins, const struct view *view,
                       const struct sheet *whole)
{
    if (whole->row_count < NAMES_SAVED_BY_SLICE)
        series_of_tallies(series, bins, view, whole);
    if (whole->field_count > counter_sheet_first(whole))
        series->caveat = "Counters are known only for the whole run.";
}

void series_of_waits(struct series *series, const struct bins *bins,
                     __attribute__((unused)) const struct view *view, const struct sheet *whole)
{
    static const struct field fields[] = {SITE_FIELDS, {0}};
    const struct analysis *analysis = bins->analysis;
    AUTO(alloc_free) struct site *sites = sites_find(analysis);
    AUTO(table_free) struct table seen = {.row_size = sizeof(struct site), .key_size = sizeof(struct site)};
    AUTO(sheet_free) struct sheet sheet = sheet_new(analysis->profile, fields);
    AUTO(vec_free) VEC(struct series_cell) waits = {0};
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE]) {
        if (sample->state == STATE_RUNNING || !analysis_selects(analysis, sample))
            continue;
        struct site site = site_of(sites, sample->stack, sample->state);
        uint32_t bin = bin_of_row(bins, rank_of_thread(analysis->profile, sample->thread), sample->time_us);
        VEC_PUSH(&waits, ((struct series_cell){bin, table_index(&seen, table_upsert(&seen, &site, NULL)),
                                               .value = (double)sample->weight / 1e6}));
    }
    TABLE_EACH (const struct site, site, &seen) {
        union cell cells[SITE_FIELD_COUNT];
        site_cells(analysis, site, &sheet, cells);
        sheet_add(&sheet, cells);
    }
    AUTO(alloc_free) uint32_t *rows = find_rows(series, &sheet);
    size_t field = sheet_field(whole, "time_s");
    VEC_EACH (wait, &waits)
        add(series, wait->bin, rows[wait->row], field, wait->value);
}

// A GPU's tallies grow when its driver hands over a batch of records, but its spans have their true times.
void series_of_gpu_spans(struct series *series, const struct bins *bins,
                         __attribute__((unused)) const struct view *view, const struct sheet *whole)
{
    const struct profile *profile = bins->analysis->profile;
    AUTO(alloc_free) uint32_t *rows = find_rows(series, whole);
    AUTO(profile_free) struct profile *names = profile_new();
    AUTO(alloc_free) uint32_t *row_of_name = alloc_zeroed(whole->row_count + 1, sizeof *row_of_name);
    for (size_t row = whole->row_count; row--;)
        row_of_name[profile_intern(names, sheet_row(whole, row)->text)] = rows[row];
    size_t calls = sheet_field(whole, "calls"), time = sheet_field(whole, "time_s");
    TABLE_EACH (const struct gpu_span, span, &profile->tables[ROW_GPU_SPAN]) {
        uint32_t name = profile_intern(names, profile_string(profile, span->name));
        uint32_t row = name <= whole->row_count ? row_of_name[name] : 0;
        if (!row)
            continue;
        uint32_t rank = profile_process(profile, span->process)->rank;
        double start_us = (double)bins->analysis->job.ranks[rank].offset_us + (double)span->start_ns / 1e3;
        double busy = 1 - (double)span->gaps_ns / (double)span->duration_ns;
        add(series, overlaps_of(bins, start_us, start_us).bin, row, calls, span->count);
        for (struct overlap part = overlaps_of(bins, start_us, start_us + (double)span->duration_ns / 1e3);
             overlap_next(&part);)
            add(series, part.bin, row, time, busy * part.time_us / 1e6);
        if (span->count > 1)
            series->caveat = "The trace is long, so short operations count as their longest neighbour.";
    }
}

static void series_free(struct series *series)
{
    profile_free(&series->labels);
    table_free(&series->cells);
}

void put_series(struct page *page, series_filler *fill, const struct bins *bins, const struct view *view,
                const struct sheet *whole)
{
    AUTO(series_free) struct series series = {profile_new(), TABLE_OF(struct series_cell, value)};
    fill(&series, bins, view, whole);
    if (!series.cells.count || series.cells.count > MOST_CELLS)
        return;
    buffer_text(&page->text, ",\"series\":{\"caveat\":");
    json_put_string(page, series.caveat);
    buffer_text(&page->text, ",\"rows\":[{}");
    for (uint32_t id = 1; id < profile_count(series.labels, ROW_STRING); id++)
        buffer_format(&page->text, ",{%s}", strchr(profile_string(series.labels, id), ' '));
    buffer_text(&page->text, "],\"keys\":[");
    for (size_t field = 0; field < whole->field_count; field++) {
        put_comma(page);
        json_put_string(page, whole->fields[field].key);
    }
    buffer_text(&page->text, "],\"cells\":[");
    TABLE_EACH (const struct series_cell, cell, &series.cells) {
        put_integer(page, cell->bin);
        put_integer(page, cell->row);
        put_integer(page, cell->field);
        put_integer(page, cell->value * (is_time(&whole->fields[cell->field]) ? TICKS_PER_SECOND : 1));
    }
    buffer_text(&page->text, "]}");
}
