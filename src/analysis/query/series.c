#include "analysis/query/series.h"

#include "core/alloc.h"

// They take under 2 MB of the page.
enum { MOST_VALUES = 1000000 };

struct series series_new(const struct bins *steps)
{
    return (struct series){steps,
                           1,
                           SET_OF(struct series_entry),
                           .wholes = alloc_zeroed(bins_count(steps), sizeof(double)),
                           .vaguest_us = alloc_zeroed(bins_count(steps), sizeof(double)),
                           .sites = SET_OF(struct row_site)};
}

void series_free(struct series *series)
{
    table_free(&series->entries);
    VEC_EACH (measure, &series->measures)
        vec_free(&measure->values);
    vec_free(&series->measures);
    alloc_free(&series->wholes);
    alloc_free(&series->vaguest_us);
    alloc_free(&series->rows_of_stacks);
    table_free(&series->sites);
    if (series->site_times)
        series_free(series->site_times);
    alloc_free(&series->site_times);
}

uint32_t series_site(struct series *series, struct row_site site)
{
    if (!series->site_times)
        *(series->site_times = alloc_zeroed(1, sizeof *series)) = series_new(series->steps);
    return table_index(&series->sites, table_upsert(&series->sites, &site, NULL));
}

static uint32_t entry_of(struct series *series, uint32_t step, uint32_t row)
{
    struct series_entry key = {step - step % series->grain, row};
    return table_index(&series->entries, table_upsert(&series->entries, &key, NULL));
}

static void add_value(struct measure *measure, uint32_t entry, double value)
{
    while (measure->values.count <= entry)
        VEC_PUSH(&measure->values, measure->is_peak ? NAN : 0);
    double *sum = &measure->values.items[entry];
    *sum = measure->is_peak ? fmax(*sum, value) : *sum + value;
}

static void coarsen(struct series *series)
{
    AUTO(table_free) struct table fine = series->entries;
    series->entries = SET_OF(struct series_entry);
    series->grain *= 2;
    AUTO(vec_free) VEC(uint32_t) joined = {0};
    TABLE_EACH (const struct series_entry, entry, &fine)
        VEC_PUSH(&joined, entry_of(series, entry->first_step, entry->row));
    VEC_EACH (measure, &series->measures) {
        struct measure coarse = {measure->cell, measure->is_peak};
        for (size_t entry = 0; entry < joined.count; entry++)
            add_value(&coarse, joined.items[entry], measure_value(measure, entry));
        vec_free(&measure->values);
        *measure = coarse;
    }
}

// Unless it is about as sharp as the steps.
static void note_vagueness(struct series *series, struct when when)
{
    const struct bins *steps = series->steps;
    uint32_t step = bin_at(steps, when.start_us);
    if (when.end_us - when.start_us <= 2 * bin_span_us(steps, step))
        return;
    while (++step < bins_count(steps) && steps->edges_us.items[step] < when.end_us)
        series->vaguest_us[step] = fmax(series->vaguest_us[step], when.end_us - when.start_us);
}

void series_add(struct series *series, uint32_t row, uint16_t cell, bool is_peak, struct when when,
                double amount)
{
    size_t index = 0;
    while (index < series->measures.count && series->measures.items[index].cell != cell)
        index++;
    if (index == series->measures.count)
        VEC_PUSH(&series->measures, (struct measure){cell, is_peak});
    for (struct overlap part = overlaps_of(series->steps, when); overlap_next(&part);)
        add_value(&series->measures.items[index], entry_of(series, part.bin, row),
                  is_peak ? amount : amount * part.fraction);
    if (when.is_vague)
        note_vagueness(series, when);
    if (series->entries.count * (series->measures.count + 1) > MOST_VALUES &&
        series->grain < bins_count(series->steps))
        coarsen(series);
}
