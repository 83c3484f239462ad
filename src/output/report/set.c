#include "output/report/set.h"

#include "analysis/figures.h"
#include "analysis/findings/findings.h"
#include "core/alloc.h"
#include "output/report/csv.h"
#include "output/report/glyphs.h"
#include "output/report/json.h"
#include "output/report/set/parts.h"

enum { USUAL_FINDINGS = 2 };

static void print_heading(struct page *page, const struct set *set)
{
    const struct set_overview *overview = overview_of(set);
    AUTO(buffer_free) struct buffer title = {0}, safe = {0}, line = {0};
    buffer_format(&title, "%s %s %s ", figure_count(overview->runs).text,
                  plural(overview->runs, "run", "runs"), overview->commands_differ ? "like" : "of");
    figure_append_command(&title, set->texts.strings, overview->command.id);
    glyphs_append(&safe, title.bytes);
    glyphs_fit(&safe, page->width, CUT_END);
    page_say(page, STYLE_HEADING, "%s", safe.bytes);
    buffer_format(&line, "%s succeeded and %s failed, on %s %s", figure_count(overview->succeeded).text,
                  overview->failed > 0 ? figure_count(overview->failed).text : "none",
                  figure_count(overview->hosts).text, plural(overview->hosts, "host", "hosts"));
    if (!isnan(overview->slurm_job))
        buffer_format(&line, ", in Slurm job %.0f", overview->slurm_job);
    page_say(page, overview->failed > 0 ? STYLE_ALARM : STYLE_PLAIN, "%s.", line.bytes);
    if (overview->missing_tasks > 0)
        page_say(page, STYLE_PLAIN, "%s %s of the array %s no profile here%s%.200s.",
                 figure_count(overview->missing_tasks).text, plural(overview->missing_tasks, "task", "tasks"),
                 plural(overview->missing_tasks, "has", "have"), overview->missing_array ? ": " : "",
                 overview->missing_array ?: "");
}

static void print_summary(struct page *page, const struct set *set, size_t row_limit, bool has_tables)
{
    if (!set->runs.row_count) {
        page_say(page, STYLE_ALARM, "No run has ended yet.");
    } else {
        print_heading(page, set);
        if (has_tables)
            set_print_spreads(page, set);
    }
    set_print_failures(page, set, row_limit);
    set_print_outliers(page, set, row_limit);
    set_print_requests(page, set);
    if (has_tables)
        set_print_sums(page, set, row_limit);
    set_print_findings(page, set, row_limit ?: USUAL_FINDINGS, true);
    set_print_estimate(page, set);
    if (set->omissions.row_count)
        page_end_line(page);
    set_print_omissions(page, set, row_limit);
}

void set_print_verdict(struct page *page, const struct set *set)
{
    enum { MOST_ROWS = 12 };
    print_summary(page, set, MOST_ROWS, false);
}

static void put_list(struct page *page, const char *key, const struct sheet *sheet)
{
    buffer_format(&page->text, ",\n\"%s\": ", key);
    json_put_rows(page, sheet);
}

static void print_json(struct page *page, const struct set *set)
{
    buffer_format(&page->text, "{\"schema\": %d, ", SCHEMA_VERSION);
    json_put_members(page, &set->overview, 0);
    for (size_t row = 0; row < set->spreads.row_count; row++) {
        buffer_format(&page->text, ",\n\"%s\": {", SHEET_ROWS(spread_row, &set->spreads)[row].key);
        json_put_members(page, &set->spreads, row);
        buffer_text(&page->text, "}");
    }
    put_list(page, "runs", &set->runs);
    put_list(page, "left_out", &set->left_out);
    put_list(page, "failures", &set->failures);
    put_list(page, "outliers", &set->outliers);
    put_list(page, "requests", &set->requests);
    VEC_EACH (table, &set->sums.tables)
        put_list(page, table->spec->key, &table->sheet);
    put_list(page, "findings", &set->sums.findings);
    buffer_text(&page->text, "}\n");
}

void set_print(struct page *page, const struct set *set, const struct view_request *request)
{
    static const struct view of_sums = {.layout = {{"percent", "time_s", "runs", "name", "file", "source"}},
                                        "No run has any."};
    if (request->table == &findings_table && request->format == FORMAT_TEXT) {
        set_print_findings(page, set, request->row_limit ?: SIZE_MAX, false);
    } else if (request->table) {
        struct sheet shown = *sums_sheet(&set->sums, request->table);
        view_print_sheet(
            page, &(struct view_request){&of_sums, .format = request->format, request->row_limit}, &shown);
    } else if (request->format == FORMAT_CSV) {
        csv_print_sheet(page, &set->runs);
    } else if (request->format == FORMAT_JSON) {
        print_json(page, set);
    } else {
        print_summary(page, set, request->row_limit, true);
    }
    if (request->table && request->format == FORMAT_TEXT)
        set_print_estimate(page, set);
}
