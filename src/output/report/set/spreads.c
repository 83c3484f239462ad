// How the time, cores and memory of a set are spread.
#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/glyphs.h"
#include "output/report/set/parts.h"
#include "output/report/summary/gauge.h"

#include <stdio.h>

// Long times are as Slurm writes them.
static struct figure figure_time(double seconds)
{
    struct figure figure = figure_duration(seconds);
    double whole = round(seconds);
    if (seconds >= 60)
        (void)snprintf(figure.text, sizeof figure.text, "%.0f:%02.0f:%02.0f", floor(whole / 3600),
                       fmod(floor(whole / 60), 60), fmod(whole, 60));
    return figure;
}

static struct figure figure_of(const struct spread_row *row, double value)
{
    return row->type == FIELD_BYTES   ? figure_bytes(value)
           : row->type == FIELD_RATIO ? figure_fixed(value, value < 99.5)
                                      : figure_time(value);
}

void set_print_spreads(struct page *page, const struct set *set)
{
    enum { FEWEST_TO_DRAW = 8, FIGURES_WIDTH = 63 };
    const struct set_overview *overview = overview_of(set);
    bool has_limit = false;
    SHEET_EACH (spread_row, row, &set->spreads)
        has_limit |= !isnan(row->limit);
    page_say(page, STYLE_FAINT, "%-11s %9s %9s %9s %9s%s",
             overview->failed > 0 && overview->succeeded > 0 ? "Succeeded" : "", "min", "median", "90%",
             "max", has_limit ? "     asked" : "");
    SHEET_EACH (spread_row, row, &set->spreads) {
        AUTO(buffer_free) struct buffer line = {0};
        buffer_format(&line, "%-11s", row->title);
        const double values[] = {row->min, row->median, row->p90, row->max, row->limit};
        for (size_t i = 0; i < COUNT_OF(values) - !has_limit; i++) {
            struct figure figure = figure_of(row, values[i]);
            buffer_format(&line, "%*s%s", (int)(10 - MIN(glyphs_width(figure.text), 9)), "", figure.text);
        }
        if (overview->runs >= FEWEST_TO_DRAW && page->width >= FIGURES_WIDTH + SPREAD_BINS) {
            double heights[SPREAD_BINS];
            for (size_t i = 0; i < SPREAD_BINS; i++)
                heights[i] = cell_nonzero(row->bins[i]).number;
            buffer_text(&line, "  ");
            sparkline_append(&line, heights, SPREAD_BINS, 0);
        }
        page_say(page, STYLE_PLAIN, "%s", line.bytes);
    }
}
