#include "output/html/series.h"

#include "output/html/rows.h"
#include "output/report/json.h"

static bool is_needed(const struct sheet *shown, uint16_t cell)
{
    for (const struct field *field = shown->fields; field->key; field++)
        if (field->cell == cell || field->dividend == cell || field->divisor == cell || field->limit == cell)
            return true;
    return false;
}

// A cell that is no field has the type of what it limits, or of what is a percentage of it.
static enum field_type type_of(const struct sheet *sheet, uint16_t cell)
{
    for (const struct field *field = sheet->fields; field->key; field++)
        cell = field->type == FIELD_PERCENT && field->divisor == cell ? field->dividend : cell;
    for (const struct field *field = sheet->fields; field->key; field++)
        if (field->cell == cell || field->limit == cell)
            return field->type;
    return FIELD_RATIO;
}

// What one of a measure's whole numbers is worth. Digits that no table shows would be most of the page.
static double unit_of(const struct bins *steps, const struct measure *measure, enum field_type type)
{
    enum { TICKS_PER_STEP = 10000, DIGITS = 6, COARSE_BYTES = 1 << 16 };
    double most = 0, least = INFINITY;
    bool is_whole = true;
    VEC_EACH (value, &measure->values) {
        most = fmax(most, fabs(*value));
        least = fmin(least, *value);
        is_whole &= !(fabs(*value - rint(*value)) > 1e-6);
    }
    // A power of ten, so that in a short run whole microseconds stay exact.
    double tick_s = steps->edges_us.items[bins_count(steps)] / 1e6 / bins_count(steps) / TICKS_PER_STEP;
    if (type == FIELD_SECONDS)
        return fmin(1e-4, pow(10, floor(log10(tick_s))));
    if (type == FIELD_BYTES && measure->is_peak && least > 100.0 * COARSE_BYTES)
        return COARSE_BYTES;
    if (is_whole)
        return 1;
    return type == FIELD_DURATION ? 1e-9 : fmin(1e-3, pow(10, floor(log10(most)) - DIGITS));
}

// A duration is shown with three.
static double first_digits(double value)
{
    enum { DIGITS = 4 };
    double last = pow(10, fmax(0, ceil(log10(fabs(value))) - DIGITS));
    return last * round(value / last);
}

static void put_measure(struct page *page, const struct series *series, const struct measure *measure,
                        enum field_type type)
{
    double unit = unit_of(series->steps, measure, type);
    put_comma(page);
    buffer_format(&page->text, "{\"cell\":%u,\"unit\":%.9g,\"is_peak\":%s,\"values\":[", measure->cell, unit,
                  measure->is_peak ? "true" : "false");
    VEC_EACH (value, &measure->values)
        put_integer(page, type == FIELD_DURATION ? first_digits(*value / unit) : *value / unit);
    buffer_text(&page->text, "]}");
}

static void put_role(struct page *page, const struct field *field)
{
    static const char *const names[] = {
        [ROLE_NAME] = "name",   [ROLE_SUM] = "sum",   [ROLE_PEAK] = "peak",  [ROLE_RATIO] = "ratio",
        [ROLE_SHARE] = "share", [ROLE_SELF] = "self", [ROLE_TOTAL] = "total"};
    if (field->role >= COUNT_OF(names))
        return;
    put_comma(page);
    buffer_format(&page->text,
                  "{\"key\":\"%s\",\"role\":\"%s\",\"type\":\"%s\",\"cell\":%u,\"dividend\":%u,\"divisor\":%"
                  "u,\"limit\":%u}",
                  field->key, names[field->role], type_name(field->type), field->cell, field->dividend,
                  field->divisor, field->limit);
}

bool put_series_start(struct page *page, const struct series *series, const struct sheet *whole,
                      const struct sheet *shown)
{
    put_key(page, series->lack ? "lack" : "series");
    if (series->lack) {
        json_put_string(page, series->lack);
        return false;
    }
    buffer_format(&page->text, "{\"grain\":%u,\"caveat\":", series->grain);
    json_put_string(page, series->caveat);
    put_integers(page, "vaguest_us", series->vaguest_us, bins_count(series->steps));
    buffer_text(&page->text, ",\"wholes\":[");
    for (uint32_t step = 0; step < bins_count(series->steps); step++)
        buffer_format(&page->text, "%s%.7g", step ? "," : "", series->wholes[step]);
    buffer_text(&page->text, "],\"steps\":[");
    TABLE_EACH (const struct series_entry, entry, &series->entries)
        put_integer(page, entry->first_step);
    buffer_text(&page->text, "],\"rows\":[");
    uint32_t row = 0;
    TABLE_EACH (const struct series_entry, entry, &series->entries)
        put_change(page, &row, entry->row);
    buffer_text(&page->text, "],\"measures\":[");
    VEC_EACH (measure, &series->measures)
        if (is_needed(shown, measure->cell))
            put_measure(page, series, measure, type_of(whole, measure->cell));
    buffer_text(&page->text, "],\"roles\":[");
    for (const struct field *field = whole->fields; field->key; field++)
        put_role(page, field);
    buffer_text(&page->text, "]");
    return true;
}
