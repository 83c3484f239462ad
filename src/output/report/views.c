#include "output/report/views.h"

#include "analysis/code/call_counts.h"
#include "analysis/figures.h"
#include "analysis/findings/findings.h"
#include "analysis/tables.h"
#include "output/report/counters.h"
#include "output/report/csv.h"
#include "output/report/json.h"
#include "output/report/summary/sections.h"

enum { DEFAULT_ROWS = 40 };

const struct listed_view *views_list(void)
{
    static struct listed_view list[VIEWS_MAX];
    size_t count = 0;
    TABLES_EACH (table)
        for (size_t i = 0; i < MOST_VIEWS_OF_TABLE && table->views[i].name && count + 1 < VIEWS_MAX; i++)
            list[count++] = (struct listed_view){&table->views[i], table};
    return list;
}

static void print_text(struct page *page, const struct view_request *request, struct sheet *sheet)
{
    const struct view *view = request->view;
    size_t count = sheet->row_count;
    size_t limit = request->row_limit ? request->row_limit : view->is_unlimited ? count : DEFAULT_ROWS;
    if (!count) {
        page_say(page, STYLE_PLAIN, "%s", view->if_empty);
        return;
    }
    if (view->limit_by)
        sheet_keep_largest(sheet, view->limit_by, limit);
    (request->table && request->table->has_counters ? counters_print_sheet
                                                    : text_print_sheet)(page, sheet, &view->layout, limit);
    if (count > limit)
        page_say(page, STYLE_FAINT, "%s of %s rows; --limit N or --all shows more.",
                 figure_count((double)limit).text, figure_count((double)count).text);
}

void view_print_sheet(struct page *page, const struct view_request *request, struct sheet *sheet)
{
    if (request->format == FORMAT_TEXT) {
        print_text(page, request, sheet);
    } else if (request->format == FORMAT_CSV) {
        csv_print_sheet(page, sheet);
    } else {
        json_put_rows(page, sheet);
        page_end_line(page);
    }
}

static void print_caveats(struct page *page, const struct analysis *analysis, const struct sheet *sheet)
{
    if (sheet->caveat && sheet->row_count)
        page_say(page, STYLE_FAINT, "%s", sheet->caveat);
    if (sheet->vague_s > 2e-6 * bin_span_us(&analysis->slices, analysis->stretch.first))
        page_say(page, STYLE_FAINT,
                 "Some figures are known only to within %s, and are spread evenly over that time.",
                 figure_duration(sheet->vague_s).text);
    section_stretch(page, analysis);
}

struct error *view_print(struct page *page, const struct analysis *analysis,
                         const struct view_request *request)
{
    const struct table_spec *table = request->table;
    bool is_text = request->format == FORMAT_TEXT;
    if (is_text && table == &findings_table) {
        findings_print_all(page, analysis, request->row_limit);
        return NULL;
    }
    AUTO(sheet_free)
    struct sheet sheet =
        table->build_for ? (struct sheet){0} : query_run_for(analysis, table, request->value);
    struct error *err = table->build_for ? table->build_for(analysis, request->value, &sheet) : NULL;
    if (err || sheet.lack)
        return err
                   ?: error_new("--%s has no figures for a stretch of time. %s", request->view->name,
                                sheet.lack);
    if (is_text && table->is_snapshot)
        section_moment(page, analysis);
    view_print_sheet(page, request, &sheet);
    if (is_text && table == &call_counts_table)
        section_count_gaps(page, analysis);
    if (is_text && !table->is_snapshot)
        print_caveats(page, analysis, &sheet);
    return NULL;
}
