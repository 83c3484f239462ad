// A line of the summary with a quantity's min, mean, max, sd and limit, and its course over the run.
#pragma once

#include "analysis/analysis.h"
#include "analysis/job/spread.h"
#include "output/report/page.h"

enum { GAUGE_MAX_BARS = 16, GAUGE_WIDE_PAGE = 60 };

struct gauge {
    const char *label, *unit;
    double scale;
    void (*trend)(const struct analysis *analysis, double *values, size_t count);
    double least_top;     // of the sparkline, so that an idle job's noise does not fill it
    const double *values; // in place of `trend`: one for each bar
};

static inline size_t gauge_bar_count(const struct analysis *analysis)
{
    return MIN(analysis->timeline.count, GAUGE_MAX_BARS);
}

// A bar for each value, and a space for NaN. The highest bar is for `top`, or the largest value if that is
// more.
void sparkline_append(struct buffer *line, const double *values, size_t count, double top);

void gauge_print(struct page *page, const struct analysis *analysis, const struct range *range,
                 const struct gauge *gauge);
