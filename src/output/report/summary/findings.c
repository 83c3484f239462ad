// What is worth trying: the first few findings in the summary, and all of them as a view.
#include "analysis/findings/findings.h"
#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"

enum { MOST_FINDINGS = 3 };

static void print_finding(struct page *page, const struct finding_row *finding, size_t row)
{
    double seconds = finding->seconds;
    size_t start = page->text.size;
    AUTO(buffer_free) struct buffer text = {0};
    figure_append_place(&text, finding->file, finding->line);
    buffer_format(&text, "%s%s [%s", text.size ? ": " : "", finding->text, finding->id);
    buffer_format(&text, isnan(seconds) ? "]" : ", %s s]", figure_seconds(seconds).text);
    AUTO(text_free) char *number = text_format("%3zu. ", row + 1);
    page_say_item(page, number, text.bytes);
    page_say_item(page, "     ", finding->advice);
    page_mark_row(page, start, row);
}

static void print_findings(struct page *page, const struct analysis *analysis, size_t most, bool is_summary)
{
    AUTO(sheet_free) struct sheet findings = query_run(analysis, &findings_table);
    const char *withheld = findings_withheld(analysis);
    if (findings.row_count)
        page_say(page, STYLE_HEADING, "Worth trying");
    for (size_t row = 0; row < MIN(findings.row_count, most); row++)
        print_finding(page, &SHEET_ROWS(finding_row, &findings)[row], row);
    section_say_more(page, findings.row_count, most, "findings");
    if (withheld && !findings.row_count)
        page_say(page, STYLE_PLAIN, "No advice: %s.", withheld);
    else if (!findings.row_count && !is_summary)
        page_say(page, STYLE_PLAIN, "No rule found anything worth trying.");
}

void section_findings(struct page *page, const struct analysis *analysis)
{
    print_findings(page, analysis, MOST_FINDINGS, true);
}

void findings_print_all(struct page *page, const struct analysis *analysis, size_t row_limit)
{
    print_findings(page, analysis, row_limit ?: SIZE_MAX, false);
}
