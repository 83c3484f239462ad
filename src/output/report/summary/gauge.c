#include "output/report/summary/gauge.h"

#include "analysis/figures.h"
#include "core/alloc.h"

enum { LEAST_SLICES_TO_DRAW = 4 };

void sparkline_append(struct buffer *line, const double *values, size_t count, double top)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const size_t highest = COUNT_OF(bars) - 1;
    for (size_t i = 0; i < count; i++)
        top = fmax(top, values[i]);
    for (size_t i = 0; i < count; i++) {
        double height = values[i] / top;
        buffer_text(line, height >= 0 ? bars[lround(height * (double)highest)] : " ");
    }
}

static struct figure scaled(double value, const struct gauge *gauge)
{
    return figure_fixed(value / gauge->scale, value / gauge->scale < 9.95);
}

void gauge_print(struct page *page, const struct analysis *analysis, const struct range *range,
                 const struct gauge *gauge)
{
    struct figure min = scaled(range->min, gauge), mean = scaled(range->mean, gauge);
    struct figure max = scaled(range->max, gauge), limit = scaled(range->limit, gauge);
    AUTO(text_free) char *sd = text_format("(%s)", scaled(range->sd, gauge).text);
    AUTO(buffer_free) struct buffer line = {0};
    if (page->width < GAUGE_WIDE_PAGE)
        buffer_format(&line, "%-8s %s / %s / %s %s of %s %s", gauge->label, min.text, mean.text, max.text, sd,
                      limit.text, gauge->unit);
    else
        buffer_format(&line, "%-11s %7s %8s %8s %8s %8s %-3s", gauge->label, min.text, mean.text, max.text,
                      sd, limit.text, gauge->unit);
    if ((gauge->trend || gauge->values) && analysis->timeline.count >= LEAST_SLICES_TO_DRAW &&
        line.size + 2 + GAUGE_MAX_BARS <= page->width) {
        buffer_text(&line, "  ");
        double values[GAUGE_MAX_BARS];
        if (gauge->trend)
            gauge->trend(analysis, values, gauge_bar_count(analysis));
        sparkline_append(&line, gauge->trend ? values : gauge->values, gauge_bar_count(analysis),
                         gauge->least_top);
    }
    page_say(page, STYLE_PLAIN, "%s", line.bytes);
}
