// That there are exact counts, and where to see them.
#include "analysis/call_counts.h"
#include "core/alloc.h"
#include "report/figures.h"
#include "report/sections.h"

void section_counts(struct page *page, const struct analysis *analysis)
{
    double calls = 0;
    TABLE_EACH (const struct call_count, call, &analysis->counts.call_counts)
        calls += (double)call->count;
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
