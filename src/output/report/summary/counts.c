// That there are exact counts, and where to see them.
#include "analysis/code/call_counts.h"
#include "analysis/figures.h"
#include "analysis/trust.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"

#include "core/match.h"

void section_counts(struct page *page, const struct analysis *analysis)
{
    double calls = analysis->counts.all_calls;
    if (calls > 0) {
        double percent = counting_percent(analysis);
        AUTO(text_free)
        char *cost = percent >= 1 ? text_format("which took at least %.0f%% of the CPU time", percent) : NULL;
        page_say(page, STYLE_PLAIN, "%s %s counted, %s: see `sonde report --calls`.",
                 figure_count(calls).text, plural(calls, "call was", "calls were"),
                 cost ? cost : "at a cost in time");
    }
    if (analysis->counts.lines.count)
        page_say(page, STYLE_PLAIN,
                 "Each line's runs were counted, at a cost in time: see `sonde annotate`.");
}

bool section_count_gaps(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet gaps = query_run(analysis, &unavailable_table);
    bool has_gap = false;
    SHEET_EACH (gap, gap, &gaps) {
        const char *what = gap->what;
        if (!fits_pattern(what, "Counts of @(lines|some *calls*)"))
            continue;
        page_say(page, STYLE_ALARM, "%s are missing: %s.", what, gap->why);
        has_gap = true;
    }
    return has_gap;
}
