// That there are exact counts, and where to see them.
#include "report/figures.h"
#include "report/sections.h"

void section_counts(struct page *page, const struct analysis *analysis)
{
    double calls = 0;
    TABLE_EACH (const struct call_count, call, &analysis->counts.call_counts)
        calls += (double)call->count;
    if (calls > 0)
        page_say(page, STYLE_PLAIN, "%s %s counted, at a cost in time: see `sonde report --calls`.",
                 figure_count(calls).text, plural(calls, "call was", "calls were"));
    if (analysis->counts.lines.count)
        page_say(page, STYLE_PLAIN,
                 "Each line's runs were counted, at a cost in time: see `sonde annotate`.");
}
