#include "output/html/series.h"

#include "core/alloc.h"
#include "output/report/json.h"

// They take under 2 MB of the page.
enum { MOST_VALUES = 1000000 };

struct series_cell {
    uint32_t first_bin, row;
};

static const struct table no_cells = {sizeof(struct series_cell), sizeof(struct series_cell)};

struct series series_new(const struct bins *bins)
{
    return (struct series){bins, .vaguest_us = alloc_zeroed(bins_count(bins), sizeof(double)), .grain = 1,
                           .cells = no_cells};
}

void series_free(struct series *series)
{
    vec_free(&series->measures);
    vec_free(&series->quotients);
    alloc_free(&series->wholes);
    alloc_free(&series->vaguest_us);
    table_free(&series->cells);
    vec_free(&series->values);
}

void series_measure(struct series *series, const struct measure *measures)
{
    for (; measures->key; measures++)
        VEC_PUSH(&series->measures, *measures);
}

static void add_value(struct series *series, uint32_t bin, uint32_t row, size_t measure, double value)
{
    bool is_new;
    struct series_cell key = {bin - bin % series->grain, row};
    size_t cell = table_index(&series->cells, table_upsert(&series->cells, &key, &is_new));
    for (size_t i = 0; is_new && i < series->measures.count; i++)
        VEC_PUSH(&series->values, series->measures.items[i].is_peak ? NAN : 0);
    double *sum = &series->values.items[cell * series->measures.count + measure];
    *sum = series->measures.items[measure].is_peak ? fmax(*sum, value) : *sum + value;
}

static void coarsen(struct series *series)
{
    AUTO(series_free) struct series fine = {.cells = series->cells, .values.items = series->values.items};
    series->cells = no_cells;
    series->values = (__typeof__(series->values)){0};
    series->grain *= 2;
    const double *value = fine.values.items;
    TABLE_EACH (const struct series_cell, cell, &fine.cells)
        for (size_t measure = 0; measure < series->measures.count; measure++)
            add_value(series, cell->first_bin, cell->row, measure, *value++);
}

void series_add(struct series *series, uint32_t bin, uint32_t row, size_t measure, double value)
{
    if (row == NO_ROW || isnan(value) || (value == 0 && !series->measures.items[measure].is_peak))
        return;
    add_value(series, bin, row, measure, value);
    if (series->values.count + series->cells.count > MOST_VALUES && series->grain < bins_count(series->bins))
        coarsen(series);
}

void series_spread(struct series *series, double start_us, double end_us, uint32_t row, size_t measure,
                   double value)
{
    for (struct bin_share part = shares_of(series->bins, start_us, end_us);
         row != NO_ROW && share_next(&part);)
        series_add(series, part.overlap.bin, row, measure, value * part.fraction);
}

void series_note_spread(struct series *series, double start_us, double end_us)
{
    const struct bins *bins = series->bins;
    uint32_t bin = overlaps_of(bins, start_us, end_us).bin;
    if (end_us - start_us <= 2 * bin_span_us(bins, bin))
        return;
    while (++bin < bins_count(bins) && bins->edges_us.items[bin] < end_us)
        series->vaguest_us[bin] = fmax(series->vaguest_us[bin], end_us - start_us);
}

// What one of a measure's whole numbers is worth. Digits that no table shows would be most of the page.
static double unit_of(const struct series *series, const struct measure *measure)
{
    enum { TICKS_PER_BIN = 10000 };
    const struct bins *bins = series->bins;
    if (measure->type == FIELD_SECONDS)
        return bins->edges_us.items[bins_count(bins)] / 1e6 / bins_count(bins) / TICKS_PER_BIN;
    if (measure->type == FIELD_BYTES && measure->is_peak)
        return 1 << 16;
    return measure->type == FIELD_DURATION ? 1e-9 : measure->type == FIELD_RATIO ? 1e-3 : 1;
}

static void put_measures(struct page *page, const struct series *series)
{
    size_t count = series->measures.count;
    AUTO(alloc_free) double *values = alloc_zeroed(series->cells.count + 1, sizeof *values);
    put_key(page, "measures");
    buffer_text(&page->text, "[");
    for (size_t i = 0; i < count; i++) {
        const struct measure *measure = &series->measures.items[i];
        double unit = unit_of(series, measure);
        for (size_t cell = 0; cell < series->cells.count; cell++)
            values[cell] = series->values.items[cell * count + i] / unit;
        put_comma(page);
        buffer_format(&page->text, "{\"key\":\"%s\",\"unit\":%.9g,\"is_peak\":%s", measure->key, unit,
                      measure->is_peak ? "true" : "false");
        put_integers(page, "values", values, series->cells.count);
        buffer_text(&page->text, "}");
    }
    buffer_text(&page->text, "]");
}

static void put_quotients(struct page *page, const struct series *series)
{
    put_key(page, "quotients");
    buffer_text(&page->text, "[");
    VEC_EACH (quotient, &series->quotients) {
        put_comma(page);
        buffer_format(&page->text,
                      "{\"key\":\"%s\",\"scale\":%g,\"dividend\":\"%s\",\"divisor\":", quotient->key,
                      quotient->scale, quotient->dividend);
        json_put_string(page, quotient->divisor);
        buffer_text(&page->text, "}");
    }
    buffer_text(&page->text, "]");
}

void put_series(struct page *page, const struct series *series)
{
    put_key(page, series->lack ? "lack" : "series");
    if (series->lack) {
        json_put_string(page, series->lack);
        return;
    }
    buffer_format(&page->text, "{\"grain\":%u,\"caveat\":", series->grain);
    json_put_string(page, series->caveat);
    put_integers(page, "vaguest_us", series->vaguest_us, bins_count(series->bins));
    put_integers(page, "wholes", series->wholes, series->wholes ? bins_count(series->bins) : 0);
    buffer_text(&page->text, ",\"steps\":[");
    TABLE_EACH (const struct series_cell, cell, &series->cells)
        put_integer(page, cell->first_bin);
    buffer_text(&page->text, "],\"rows\":[");
    uint32_t row = 0;
    TABLE_EACH (const struct series_cell, cell, &series->cells)
        put_change(page, &row, cell->row);
    buffer_text(&page->text, "]");
    put_measures(page, series);
    put_quotients(page, series);
    buffer_text(&page->text, "}");
}
