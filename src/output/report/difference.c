#include "output/report/difference.h"

#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/glyphs.h"
#include "output/report/json.h"
#include "output/report/summary/sections.h"

#include <string.h>

enum { USUAL_ROWS = 6, USUAL_NOISE_ROWS = 2, LEAST_PERCENT = 2, FIGURES_WIDTH = 52 };

#define ROW_FORMAT "%10s %10s %11s %11s  %-5s "

static struct figure figure_of(const struct sheet *table, double value)
{
    if (table->fields[CHANGE_BEFORE].type == FIELD_BYTES)
        return figure_bytes(value);
    struct figure figure = figure_fixed(value, value < 99.9995 ? 3 : 1);
    if (isfinite(value))
        strncat(figure.text, " s", sizeof figure.text - strlen(figure.text) - 1);
    return figure;
}

static void append_place(struct buffer *out, const union cell *change)
{
    AUTO(buffer_free) struct buffer place = {0};
    figure_append_place(&place, change[CHANGE_FILE].text, change[CHANGE_LINE].number);
    if (change[CHANGE_SOURCE].text)
        buffer_format(out, "%s  %s", place.bytes, change[CHANGE_SOURCE].text);
    else if (place.size && !strstr(change[CHANGE_NAME].text, place.bytes))
        buffer_format(out, "%s (%s)", change[CHANGE_NAME].text, place.bytes);
    else
        buffer_text(out, change[CHANGE_NAME].text);
}

static void print_change(struct page *page, const struct sheet *table, size_t row)
{
    const union cell *change = sheet_row(table, row);
    double difference = change[CHANGE_DIFFERENCE].number;
    AUTO(text_free)
    char *signed_size = text_format("%s%s",
                                    difference < 0   ? "-"
                                    : difference > 0 ? "+"
                                                     : "",
                                    figure_of(table, fabs(difference)).text);
    // The sign is two bytes in one column.
    AUTO(text_free) char *bar = text_format("±%s", figure_of(table, change[CHANGE_BAR].number).text);
    AUTO(buffer_free) struct buffer line = {0}, raw = {0}, label = {0};
    buffer_format(&line, ROW_FORMAT, figure_of(table, change[CHANGE_BEFORE].number).text,
                  figure_of(table, change[CHANGE_AFTER].number).text, signed_size, bar,
                  change[CHANGE_VERDICT].text ? change[CHANGE_VERDICT].text : "");
    append_place(&raw, change);
    glyphs_append(&label, raw.bytes);
    glyphs_fit(&label, MAX(page->width, FIGURES_WIDTH + 20) - FIGURES_WIDTH,
               change[CHANGE_SOURCE].text ? CUT_END : CUT_NAME);
    buffer_text(&line, label.bytes);
    page_put(page, change[CHANGE_IS_REAL].number != 0 ? STYLE_PLAIN : STYLE_FAINT, line.bytes);
    page_end_line(page);
}

static void print_cause(struct page *page, const struct diff_outcome *outcome)
{
    if (!outcome->cause)
        return;
    const struct sheet *table = &outcome->cause->changes;
    const union cell *change = sheet_row(table, (size_t)outcome->cause_row);
    AUTO(buffer_free) struct buffer place = {0};
    append_place(&place, change);
    page_say(page, STYLE_PLAIN, "The largest cause is %s%s, from %s to %s.",
             outcome->cause->spec->measure == MEASURE_POLLS ? "the wait at " : "", place.bytes,
             figure_of(table, change[CHANGE_BEFORE].number).text,
             figure_of(table, change[CHANGE_AFTER].number).text);
}

static void print_outcome(struct page *page, const struct comparison *comparison)
{
    const struct diff_outcome *outcome = SHEET_ROWS(diff_outcome, &comparison->outcome);
    const struct sheet *table = &comparison->topics.items[TOPIC_WALL].changes;
    const char *verdict = outcome->verdict;
    if (!verdict) {
        page_say(page, STYLE_HEADING, "The wall times cannot be compared: one is not known.");
        return;
    }
    const union cell *wall = sheet_row(table, 0);
    double percent = wall[CHANGE_PERCENT].number, speedup = outcome->speedup;
    double low = outcome->speedup_low, high = outcome->speedup_high;
    if (wall[CHANGE_IS_REAL].number == 0)
        page_say(page, STYLE_HEADING,
                 "No change outside the noise: the wall time is %+.1f%%, give or take %.1f%%.", percent,
                 100 * wall[CHANGE_BAR].number / wall[CHANGE_BEFORE].number);
    else if (speedup > 1)
        page_say(page, STYLE_HEADING, "%.2f× faster (%.2f to %.2f): %.0f%% less wall time.", speedup, low,
                 high, -percent);
    else
        page_say(page, STYLE_ALARM, "%.2f× slower (%.2f to %.2f): %.0f%% more wall time.", 1 / speedup,
                 1 / high, 1 / low, percent);
    print_cause(page, outcome);
}

// The rows are in order of interest, so those worth showing come first.
static size_t count_notable(const struct sheet *table, double least_s)
{
    size_t count = 0;
    for (size_t noisy = 0; count < MIN(table->row_count, USUAL_ROWS); count++) {
        const union cell *change = sheet_row(table, count);
        if (change[CHANGE_IS_REAL].number == 0 &&
            (++noisy > USUAL_NOISE_ROWS || !(fabs(change[CHANGE_DIFFERENCE].number) >= least_s)))
            break;
    }
    return count;
}

static void print_tables(struct page *page, const struct comparison *comparison, size_t row_limit)
{
    page_end_line(page);
    page_say(page, STYLE_FAINT, "%10s %10s %11s %10s", "before", "after", "change", "noise");
    double least_s = 0;
    for (size_t i = 0; i < comparison->topics.count; i++) {
        const struct sheet *table = &comparison->topics.items[i].changes;
        if (!topic_says_something(&comparison->topics.items[i]))
            continue;
        size_t count =
            row_limit || i < TOTAL_TOPICS
                ? MIN(table->row_count, MAX(row_limit, 1))
                : count_notable(table, comparison->topics.items[i].spec->measure >= MEASURE_BYTES ? INFINITY
                                                                                                  : least_s);
        if (count && i <= TOPIC_CPU)
            least_s = fmax(least_s, sheet_row(table, 0)[CHANGE_BEFORE].number * LEAST_PERCENT / 100);
        if (count && i >= TOTAL_TOPICS)
            page_say(page, STYLE_HEADING, "%s", comparison->topics.items[i].spec->title);
        for (size_t row = 0; row < count; row++)
            print_change(page, table, row);
        if (count < table->row_count && sheet_row(table, count)[CHANGE_IS_REAL].number != 0)
            page_say(page, STYLE_FAINT,
                     "  There are more changes outside the noise: --limit N or --all shows them.");
    }
}

static void print_text(struct page *page, const struct side sides[2], const struct comparison *comparison,
                       const struct difference_request *request)
{
    print_outcome(page, comparison);
    SHEET_EACH (warning, warning, &comparison->warnings)
        page_say(page, comparison->is_sound ? STYLE_PLAIN : STYLE_ALARM, "%s", warning->text);
    print_tables(page, comparison, request->row_limit);
    page_end_line(page);
    for (int side = 0; side < 2; side++) {
        const struct analysis *run = sides[side].runs[0];
        AUTO(buffer_free) struct buffer command = {0};
        figure_append_job(&command, run->profile);
        page_say(page, STYLE_FAINT, "%-6s  %s: %zu %s of %s", side ? "after" : "before", request->paths[side],
                 sides[side].count, plural((double)sides[side].count, "run", "runs"), command.bytes);
        section_stretch(page, run);
    }
    if (sides[0].count + sides[1].count == 2)
        page_say(page, STYLE_FAINT,
                 "With one run each, the noise between runs is assumed to be 3%%. `sonde --repeat 5` "
                 "measures it.");
}

static void print_json(struct page *page, const struct comparison *comparison)
{
    buffer_text(&page->text, "{");
    json_put_members(page, &comparison->outcome, 0);
    buffer_text(&page->text, ",\n\"warnings\": ");
    json_put_rows(page, &comparison->warnings);
    for (size_t i = 0; i < comparison->topics.count; i++) {
        buffer_format(&page->text, ",\n\"%s\": ", comparison->topics.items[i].spec->key);
        json_put_rows(page, &comparison->topics.items[i].changes);
    }
    buffer_text(&page->text, "}\n");
}

void difference_print(struct page *page, const struct side sides[2], const struct comparison *comparison,
                      const struct difference_request *request)
{
    if (request->is_json)
        print_json(page, comparison);
    else
        print_text(page, sides, comparison, request);
}
