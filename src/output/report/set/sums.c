// The lines, files and findings of a set.
#include "analysis/code/hotspots.h"
#include "analysis/figures.h"
#include "core/alloc.h"
#include "output/report/set/parts.h"

enum { USUAL_LINES = 3, USUAL_OTHERS = 2, NOTABLE_PERCENT = 5 };

void set_print_sums(struct page *page, const struct set *set, size_t row_limit)
{
    const struct sheet *own_lines = sums_sheet(&set->sums, &own_lines_table);
    bool has_own_lines = own_lines->row_count && SHEET_ROWS(sum_row, own_lines)->percent >= NOTABLE_PERCENT;
    VEC_EACH (table, &set->sums.tables) {
        bool is_code = table->spec == &own_lines_table || table->spec == &functions_table;
        size_t count = 0, most = row_limit ?: is_code ? USUAL_LINES : USUAL_OTHERS;
        while (count < MIN(table->sheet.row_count, most) &&
               SHEET_ROWS(sum_row, &table->sheet)[count].percent >= (row_limit ? 1
                                                                     : is_code ? NOTABLE_PERCENT
                                                                               : 2 * NOTABLE_PERCENT))
            count++;
        if (!count || table->sheet.row_count <= table->spec->diff.is_coarse ||
            (table->spec == &functions_table && has_own_lines && !row_limit))
            continue;
        page_end_line(page);
        page_say(page, STYLE_HEADING, "%s, over all the runs", table->spec->diff.title);
        bool has_source = SHEET_ROWS(sum_row, &table->sheet)->source;
        text_print_sheet(
            page, &table->sheet,
            &(struct layout){{"percent", has_source ? "file" : "name", has_source ? "source" : "file"},
                             .is_bare = true},
            count);
    }
}

// In the summary, one run's mishap is not worth the lines.
void set_print_findings(struct page *page, const struct set *set, size_t most, bool is_summary)
{
    size_t shown = 0;
    SHEET_EACH (set_finding_row, row, &set->sums.findings) {
        if (shown == most || (is_summary && row->runs < overview_of(set)->runs / 10))
            continue;
        if (!shown && is_summary)
            page_end_line(page);
        if (!shown++)
            page_say(page, STYLE_HEADING, "Worth trying (with the figures of the run that lost most)");
        AUTO(buffer_free) struct buffer text = {0};
        figure_append_place(&text, row->file, row->line);
        buffer_format(&text, "%s%s [%s, in %s%s %s]", text.size ? ": " : "", row->text, row->id,
                      overview_of(set)->summed_runs < overview_of(set)->runs ? "about " : "",
                      figure_count(row->runs).text, plural(row->runs, "run", "runs"));
        AUTO(text_free) char *number = text_format("%3zu. ", shown);
        page_say_item(page, number, text.bytes);
        page_say_item(page, "     ", row->advice);
    }
    if (!shown && !is_summary)
        page_say(page, STYLE_PLAIN, "No rule found anything worth trying.");
}

void set_print_estimate(struct page *page, const struct set *set)
{
    const struct set_overview *overview = overview_of(set);
    if (overview->summed_runs < overview->runs)
        page_say(page, STYLE_FAINT,
                 "Shares and advice are estimated from %s of the runs; `sonde report --all` reads each.",
                 figure_count(overview->summed_runs).text);
}
