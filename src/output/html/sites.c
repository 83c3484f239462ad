#include "output/html/sites.h"

#include "core/alloc.h"

// Of each row, so many sites of running and as many of waiting are kept, and any that leads in some step.
enum { USUAL_SITES = 6 };

struct origin {
    uint32_t index; // in the series's sites
    uint32_t row;
    double weight;
    bool leads;
    uint32_t number; // among those that are written, plus 1
};

struct step_of_row {
    uint32_t row, step;
    double most;
};

static int by_row_and_weight(const void *first, const void *second)
{
    const struct origin *a = *(struct origin *const *)first, *b = *(struct origin *const *)second;
    return COMPARE(a->row, b->row) ?: COMPARE(b->weight, a->weight) ?: COMPARE(a->index, b->index);
}

static const struct row_site *site_at(const struct series *series, uint32_t index)
{
    return table_row(&series->sites, index);
}

// A call that ends takes back the time for which it was open, which may leave a little less than nothing.
static double weight_of(const struct series *times, const struct series_entry *entry)
{
    return fmax(0, measure_value(times->measures.items, table_index(&times->entries, entry)));
}

// By entry, its weight over the largest that its row has in that step. The caller frees it.
static double *weigh(const struct series *series, struct origin *origins)
{
    const struct series *times = series->site_times;
    double *shares = alloc_zeroed(times->entries.count, sizeof *shares);
    AUTO(table_free) struct table steps = TABLE_OF(struct step_of_row, most);
    for (int pass = 0; pass < 2; pass++)
        TABLE_EACH (const struct series_entry, entry, &times->entries) {
            struct origin *origin = &origins[entry->row];
            struct step_of_row *step =
                table_upsert(&steps, &(struct step_of_row){origin->row, entry->first_step}, NULL);
            double weight = weight_of(times, entry);
            step->most = fmax(step->most, weight);
            if (pass == 0 || weight == 0)
                continue;
            shares[table_index(&times->entries, entry)] = weight / step->most;
            origin->weight += weight;
            origin->leads |= weight == step->most;
        }
    return shares;
}

// The heaviest of each row come first. Returns, by row, how many were written. The caller frees it.
static uint32_t *put_origins(struct page *page, struct texts *texts, const struct series *series,
                             struct origin *origins)
{
    static const struct field fields[] = {{"row", FIELD_INTEGER},       {"state", FIELD_TEXT},
                                          {"function", FIELD_FUNCTION}, {"file", FIELD_PLACE},
                                          {"line", FIELD_INTEGER},      {0}};
    const struct analysis *analysis = series->steps->analysis;
    AUTO(vec_free) VEC(struct origin *) order = {0};
    size_t row_count = 1;
    for (uint32_t i = 0; i < series->sites.count; i++) {
        VEC_PUSH(&order, &origins[i]);
        row_count = MAX(row_count, origins[i].row + 1UL);
    }
    VEC_SORT(&order, by_row_and_weight);
    uint32_t *counts = alloc_zeroed(row_count, sizeof *counts);
    AUTO(sheet_free) struct sheet sheet = sheet_new(analysis->profile, fields);
    uint32_t seen[2] = {0}, row = 0;
    VEC_EACH (each, &order) {
        struct origin *origin = *each;
        const struct site *site = &site_at(series, origin->index)->site;
        if (!counts[origin->row])
            seen[0] = seen[1] = 0;
        if (origin->weight == 0 || (seen[site->state != STATE_RUNNING]++ >= USUAL_SITES && !origin->leads))
            continue;
        struct place place = place_of_site(analysis, &sheet, site);
        sheet_add(&sheet,
                  (union cell[]){cell_number(origin->row - row), cell_text(place.state),
                                 cell_text(place.function), cell_text(place.file), cell_number(place.line)});
        row = origin->row;
        origin->number = (uint32_t)sheet.row_count;
        counts[row]++;
    }
    put_rows(page, texts, "all", &sheet);
    return counts;
}

struct mark {
    uint32_t number, step;
    double level;
};

static int by_site_and_step(const void *first, const void *second)
{
    const struct mark *a = first, *b = second;
    return COMPARE(a->number, b->number) ?: COMPARE(a->step, b->step);
}

// A row with one site needs no times. A weight is kept to within a tenth, and in a large table only if it
// comes near to leading its step.
static void put_times(struct page *page, const struct series *times, const struct origin *origins,
                      const double *shares, const uint32_t *counts)
{
    enum { USUAL_MARKS = 3000, LEVELS_IN_DOUBLING = 4 };
    static const double least_shares[] = {1e-9, 0.25, 1};
    AUTO(vec_free) VEC(struct mark) marks = {0};
    for (size_t i = 0; i == 0 || (i < COUNT_OF(least_shares) && marks.count > USUAL_MARKS); i++) {
        marks.count = 0;
        TABLE_EACH (const struct series_entry, entry, &times->entries) {
            const struct origin *origin = &origins[entry->row];
            if (origin->number && counts[origin->row] > 1 &&
                shares[table_index(&times->entries, entry)] >= least_shares[i])
                VEC_PUSH(&marks, (struct mark){origin->number - 1, entry->first_step,
                                               LEVELS_IN_DOUBLING * log2(weight_of(times, entry))});
        }
    }
    VEC_SORT(&marks, by_site_and_step);
    struct mark before = {0};
    buffer_format(&page->text, ",\"grain\":%u,\"sites\":[", times->grain);
    VEC_EACH (mark, &marks)
        put_change(page, &before.number, mark->number);
    buffer_text(&page->text, "],\"steps\":[");
    VEC_EACH (mark, &marks)
        put_change(page, &before.step, mark->step);
    buffer_text(&page->text, "],\"levels\":[");
    VEC_EACH (mark, &marks)
        put_integer(page, mark->level);
    buffer_text(&page->text, "]");
}

void put_sites(struct page *page, struct texts *texts, const struct series *series)
{
    if (!series->site_times || !series->site_times->entries.count)
        return;
    AUTO(alloc_free) struct origin *origins = alloc_zeroed(series->sites.count, sizeof *origins);
    for (uint32_t i = 0; i < series->sites.count; i++)
        origins[i] = (struct origin){i, site_at(series, i)->row};
    AUTO(alloc_free) double *shares = weigh(series, origins);
    put_key(page, "sites");
    buffer_text(&page->text, "{");
    AUTO(alloc_free) uint32_t *counts = put_origins(page, texts, series, origins);
    put_times(page, series->site_times, origins, shares, counts);
    buffer_text(&page->text, "}");
}
