#include "analysis/query/query.h"

#include "analysis/query/shelf.h"
#include "core/alloc.h"

static void set_fields(struct query *query, const struct field *fields)
{
    query->sheet.fields = fields;
    query->sheet.field_count = sheet_new(NULL, fields).field_count;
    query->sheet.row_cells = query->rows.row_size / sizeof(union cell);
    free(query->is_peak);
    query->is_peak = alloc_zeroed(query->sheet.row_cells + 1, sizeof *query->is_peak);
    for (const struct field *field = fields; field->key; field++)
        query->is_peak[field->cell] = field->role == ROLE_PEAK;
}

static struct query query_new(const struct analysis *analysis, const struct table_spec *spec,
                              const void *argument)
{
    struct query query = {analysis,
                          analysis->profile,
                          argument,
                          spec->variant,
                          analysis->stretch.is_part,
                          .rows = {spec->row_size, spec->key_size},
                          .sheet = {analysis->profile}};
    query.needs_facts = analysis->stretch.is_part && !spec->is_snapshot;
    set_fields(&query, spec->fields);
    return query;
}

static void query_free(struct query *query)
{
    table_free(&query->rows);
    sheet_free(&query->sheet);
    alloc_free(&query->is_peak);
    vec_free(&query->is_present);
    alloc_free(&query->sites);
}

static void *start_row(struct query *query, union cell *row, bool is_present)
{
    for (size_t cell = 1; cell <= query->sheet.row_cells; cell++)
        if (query->is_peak[cell])
            row[cell - 1].number = NAN;
    VEC_PUSH(&query->is_present, is_present);
    return row;
}

void *query_row(struct query *query, const void *key)
{
    bool is_new;
    void *row = table_upsert(&query->rows, key, &is_new);
    return is_new ? start_row(query, row, !query->needs_facts) : row;
}

void *query_append(struct query *query)
{
    AUTO(alloc_free) void *blank = alloc_zeroed(1, query->rows.row_size);
    return start_row(query, table_append(&query->rows, blank), true);
}

void query_set_fields(struct query *query, struct field *fields, size_t more_cells)
{
    sheet_keep(&query->sheet, (char *)fields);
    query->rows.row_size += (uint32_t)(more_cells * sizeof(union cell));
    set_fields(query, fields);
}

static void add_to_series(struct query *query, uint32_t row, uint16_t cell, struct when when, double amount)
{
    if (cell && row < query->series_rows)
        series_add(query->series, row, cell, query->is_peak[cell], when, amount);
    if (cell)
        return;
    for (struct overlap part = overlaps_of(query->steps, when); overlap_next(&part);)
        query->series->wholes[part.bin] += amount * part.fraction;
}

void query_add(struct query *query, double *cell, struct when when, double amount)
{
    if (cell == &query->site_cell) {
        if (query->site != NO_ROW && fabs(amount) > 0)
            series_add(query->series->site_times, query->site, 1, false, when, amount);
        return;
    }
    uint32_t row = cell ? table_index(&query->rows, cell) : 0;
    uint16_t number = cell ? (uint16_t)(cell - (double *)table_row(&query->rows, row) + 1) : 0;
    bool is_peak = number && query->is_peak[number];
    if (isnan(amount) || (amount == 0 && !is_peak))
        return;
    if (query->series) {
        add_to_series(query, row, number, when, amount);
        return;
    }
    double share = query->is_timed ? stretch_share(query->analysis, when) : 1;
    if (share == 0)
        return;
    if (!cell) {
        query->whole += amount * share;
        return;
    }
    *cell = is_peak ? fmax(*cell, amount) : *cell + amount * share;
    query->is_present.items[row] = true;
    if (when.is_vague && share < 1)
        query->sheet.vague_s = fmax(query->sheet.vague_s, (when.end_us - when.start_us) / 1e6);
}

void query_add_counter(struct query *query, double *cell, uint32_t tally, size_t counter, double scale)
{
    if (tallies_place(&query->analysis->tallies, tally, counter) == SIZE_MAX) // as most are
        return;
    for (struct growth growth = growth_of(query->analysis, tally, counter, query->is_timed);
         growth_next(&growth);)
        query_add(query, cell, growth.when, growth_change(&growth) * scale);
}

double *query_site(struct query *query, const void *row, struct site site)
{
    uint32_t index = table_index(&query->rows, row);
    site.call = 0;
    query->site = query->series && index < query->series_rows && (site.own_frame || site.function)
                      ? series_site(query->series, (struct row_site){index, site})
                      : NO_ROW;
    return &query->site_cell;
}

void query_add_sample_site(struct query *query, const void *row, const struct sample *sample)
{
    if (!query->series)
        return;
    query->sites = query->sites ?: sites_find(query->analysis);
    struct site site = site_of(query->sites, sample->stack, sample->state);
    // With no source of the user's, the function that runs says more than the one that led to it.
    if (!site.own_frame && sample->state == STATE_RUNNING)
        site.function = stack_tip(query->profile, sample->stack)->function;
    query_add(query, query_site(query, row, site), query_when_sampled(query, sample),
              (double)sample->weight / 1e6);
}

void query_add_stacks(struct query *query, const uint32_t *rows)
{
    const struct analysis *analysis = query->analysis;
    if (query->series) {
        uint32_t count = profile_count(query->profile, ROW_STACK);
        query->series->rows_of_stacks = alloc_zeroed(count, sizeof *rows);
        for (uint32_t id = 0; id < count; id++)
            query->series->rows_of_stacks[id] = rows[id] < query->series_rows ? rows[id] : NO_ROW;
        return;
    }
    AUTO(alloc_free) struct stack_sum *sums = alloc_zeroed(query->rows.count + 1ULL, sizeof *sums);
    for (uint32_t at = 0; at < analysis->stacks[0].size; at++) {
        __builtin_prefetch(&rows[analysis_prefetch_stack(analysis, at)]);
        if (rows[analysis->preorder[at]] != NO_ROW)
            stack_sum_add(&sums[rows[analysis->preorder[at]]], analysis, at);
    }
    for (const struct field *field = query->sheet.fields; field->key; field++)
        for (uint32_t row = 0;
             (field->role == ROLE_SELF || field->role == ROLE_TOTAL) && row < query->rows.count; row++) {
            uint64_t time_us = field->role == ROLE_SELF ? sums[row].self_us : sums[row].total_us;
            ((union cell *)table_row(&query->rows, row))[field->cell - 1] = cell_seconds((double)time_us);
            query->is_present.items[row] |= time_us != 0;
        }
    query->whole = analysis->cpu_us / 1e6;
}

static void divide(const struct field *field, union cell *row, double divisor)
{
    double scale = field->type == FIELD_PERCENT ? 100 : 1;
    if (!isnan(row[field->cell - 1].number))
        row[field->cell - 1].number = divisor > 0 ? scale * (row[field->dividend - 1].number / divisor) : NAN;
}

static void divide_shares(struct sheet *sheet, const struct field *field)
{
    struct group {
        const char *text;
        double sum;
    };
    AUTO(table_free) struct table groups = TABLE_OF(struct group, sum);
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < sheet->row_count; i++) {
            union cell *row = sheet->cells.items + i * sheet->row_cells;
            struct group *group = table_upsert(&groups, &row[field->divisor - 1].text, NULL);
            if (pass == 0)
                group->sum += row[field->dividend - 1].number;
            else
                divide(field, row, group->sum);
        }
}

// web/page/series.js does the same for the page.
static bool finish_row(struct query *query, const struct table_spec *spec, union cell *row)
{
    for (const struct field *field = query->sheet.fields; field->key; field++) {
        double *sum = &row[field->cell - 1].number;
        if (field->role == ROLE_SUM && !isnan(*sum))
            *sum = fmax(0, field->limit ? fmin(*sum, row[field->limit - 1].number) : *sum);
    }
    if (spec->describe && !spec->describe(query, row))
        return false;
    for (const struct field *field = query->sheet.fields; field->key; field++) {
        if (field->role == ROLE_RATIO)
            divide(field, row, field->divisor ? row[field->divisor - 1].number : query->whole);
        if (field->role == ROLE_WHOLE_RUN && query->analysis->stretch.is_part)
            row[field->cell - 1] = field->type < FIELD_FLAG ? cell_text(NULL) : cell_number(NAN);
    }
    return true;
}

// The sheet takes over the rows.
static struct sheet finish(struct query *query, const struct table_spec *spec)
{
    bool *stays = query->is_present.items, is_part = query->analysis->stretch.is_part;
    for (uint32_t row = 0; row < query->rows.count; row++)
        stays[row] = finish_row(query, spec, table_row(&query->rows, row)) && stays[row] &&
                     !(is_part && query->sheet.lack);
    struct sheet sheet = query->sheet;
    sheet.lack = is_part && query->rows.count ? sheet.lack : NULL;
    sheet.caveat = is_part ? sheet.caveat : NULL;
    sheet.row_count = query->rows.count;
    sheet.cells.items = query->rows.rows;
    sheet.cells.capacity = query->rows.capacity * sheet.row_cells;
    query->rows.rows = NULL;
    query->sheet = (struct sheet){0};
    sheet_keep_rows(&sheet, stays);
    for (const struct field *field = sheet.fields; field->key; field++)
        if (field->role == ROLE_SHARE)
            divide_shares(&sheet, field);
    if (spec->order[0] || spec->compare)
        sheet_order(&sheet, spec->order, spec->compare);
    return sheet;
}

static struct sheet work_out(const struct analysis *analysis, const struct table_spec *spec,
                             const void *argument)
{
    if (spec->build)
        return spec->build(analysis);
    AUTO(query_free) struct query query = query_new(analysis, spec, argument);
    spec->emit(&query);
    return finish(&query, spec);
}

struct sheet query_run_for(const struct analysis *analysis, const struct table_spec *spec,
                           const void *argument)
{
    if (!spec->is_shelved || argument)
        return work_out(analysis, spec, argument);
    return sheet_copy_rows(shelf_find(analysis->shelf, spec)
                               ?: shelf_put(analysis->shelf, spec, work_out(analysis, spec, NULL)));
}

struct sheet query_snapshots(const struct bins *steps, const struct table_spec *spec)
{
    AUTO(query_free) struct query query = query_new(steps->analysis, spec, NULL);
    query.steps = steps;
    spec->emit(&query);
    return finish(&query, spec);
}

struct series query_series(const struct bins *steps, const struct table_spec *spec, const void *argument,
                           const struct sheet *whole, size_t row_count)
{
    struct series series = series_new(steps);
    AUTO(query_free) struct query query = query_new(steps->analysis, spec, argument);
    query.is_timed = true;
    query.steps = steps;
    query.series = &series;
    query.series_rows = (uint32_t)MIN(row_count, whole->row_count);
    query.rows.row_size = (uint32_t)(whole->row_cells * sizeof(union cell));
    set_fields(&query, whole->fields);
    for (uint32_t row = 0; row < query.series_rows; row++)
        query_row(&query, sheet_row(whole, row));
    spec->emit(&query);
    series.caveat = query.sheet.caveat;
    series.lack = query.sheet.lack;
    return series;
}
