// The series of the tables that are made from samples, but for those that the call tree gives.
#include "analysis/place.h"
#include "analysis/site.h"
#include "core/alloc.h"
#include "output/html/fillers.h"

struct site_row {
    struct site site;
    uint32_t row;
};

struct site_rows site_rows_new(const struct filling *filling)
{
    return (struct site_rows){filling, sites_find(filling->analysis), TABLE_OF(struct site_row, row)};
}

uint32_t site_rows_find(struct site_rows *rows, const struct site *site)
{
    bool is_new;
    struct site_row *known = table_upsert(&rows->known, site, &is_new);
    if (is_new) {
        static const struct field fields[] = {SITE_FIELDS, {0}};
        AUTO(sheet_free) struct sheet sheet = sheet_new(rows->filling->analysis->profile, fields);
        union cell cells[SITE_FIELD_COUNT];
        site_cells(rows->filling->analysis, site, &sheet, cells);
        known->row = row_index_find(rows->filling->rows, cells);
    }
    return known->row;
}

void site_rows_free(struct site_rows *rows)
{
    alloc_free(&rows->by_stack);
    table_free(&rows->known);
}

void fill_waits(const struct filling *filling)
{
    series_measure(filling->series, (struct measure[]){{"time_s", FIELD_DURATION}, {0}});
    AUTO(site_rows_free) struct site_rows rows = site_rows_new(filling);
    TABLE_EACH (const struct sample, sample, &filling->analysis->profile->tables[ROW_SAMPLE]) {
        if (sample->state == STATE_RUNNING || !analysis_selects(filling->analysis, sample))
            continue;
        struct site site = site_of(rows.by_stack, sample->stack, sample->state);
        series_add(filling->series, bin_of_thread_row(filling->series->bins, sample->thread, sample->time_us),
                   site_rows_find(&rows, &site), 0, (double)sample->weight / 1e6);
    }
}

void fill_events(const struct filling *filling)
{
    enum { COUNT, SAMPLES };
    const struct profile *profile = filling->analysis->profile;
    struct series *series = filling->series;
    series_measure(series, (struct measure[]){{"count", FIELD_COUNT}, {"samples", FIELD_COUNT}, {0}});
    VEC_PUSH(&series->quotients, (struct quotient){"percent", "count", NULL, 100});
    series->wholes = alloc_zeroed(bins_count(series->bins), sizeof *series->wholes);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (!sample->event)
            continue;
        uint32_t id = stack_tip(profile, sample->stack)->function;
        const struct function *function = profile_function(profile, id);
        uint32_t row = row_index_find(
            filling->rows, (union cell[]){cell_string(profile, sample->event), cell_function(profile, id),
                                          cell_module(profile, function->module),
                                          cell_file(profile, function->file), cell_nonzero(function->line)});
        uint32_t bin = bin_of_thread_row(series->bins, sample->thread, sample->time_us);
        series_add(series, bin, row, COUNT, (double)sample->weight);
        series_add(series, bin, row, SAMPLES, (double)sample->count);
        series->wholes[bin] += (double)sample->weight;
    }
}
