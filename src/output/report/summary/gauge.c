#include "output/report/summary/gauge.h"

#include "analysis/figures.h"
#include "core/alloc.h"

#include <string.h>

enum { LEAST_SLICES_TO_DRAW = 4 };

static void append_sparkline(struct buffer *line, const struct analysis *analysis, const struct gauge *gauge)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    const size_t highest = COUNT_OF(bars) - 1;
    double values[GAUGE_MAX_BARS], top = gauge->least_top;
    size_t count = gauge_bar_count(analysis);
    if (gauge->trend)
        gauge->trend(analysis, values, count);
    else
        memcpy(values, gauge->values, count * sizeof *values);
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
        append_sparkline(&line, analysis, gauge);
    }
    page_say(page, STYLE_PLAIN, "%s", line.bytes);
}
