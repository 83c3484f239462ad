#include "output/report/set.h"

#include "analysis/code/hotspots.h"
#include "analysis/figures.h"
#include "analysis/findings/findings.h"
#include "core/alloc.h"
#include "core/match.h"
#include "output/report/csv.h"
#include "output/report/glyphs.h"
#include "output/report/json.h"
#include "output/report/summary/gauge.h"

#include <stdio.h>
#include <string.h>

enum {
    USUAL_FAILURES = 5,
    USUAL_GROUPS = 3,
    USUAL_LINES = 3,
    USUAL_OTHERS = 2,
    USUAL_FINDINGS = 2,
    NOTABLE_PERCENT = 5
};

static const struct set_overview *overview_of(const struct set *set)
{
    return SHEET_ROWS(set_overview, &set->overview);
}

// Long times are as Slurm writes them.
static struct figure figure_time(double seconds)
{
    struct figure figure = figure_duration(seconds);
    double whole = round(seconds);
    if (seconds >= 60)
        (void)snprintf(figure.text, sizeof figure.text, "%.0f:%02.0f:%02.0f", floor(whole / 3600),
                       fmod(floor(whole / 60), 60), fmod(whole, 60));
    return figure;
}

static struct figure figure_hours(double hours)
{
    return hours >= 99.5 ? figure_count(hours) : figure_fixed(hours, (int)fmin(1 - floor(log10(hours)), 6));
}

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

static struct figure figure_of(const struct spread_row *row, double value)
{
    return row->type == FIELD_BYTES   ? figure_bytes(value)
           : row->type == FIELD_RATIO ? figure_fixed(value, value < 99.5)
                                      : figure_time(value);
}

static void print_spreads(struct page *page, const struct set *set)
{
    enum { FEWEST_TO_DRAW = 8, FIGURES_WIDTH = 63 };
    const struct set_overview *overview = overview_of(set);
    bool has_limit = false;
    SHEET_EACH (spread_row, row, &set->spreads)
        has_limit |= !isnan(row->limit);
    page_say(page, STYLE_FAINT, "%-11s %9s %9s %9s %9s%s",
             overview->failed > 0 && overview->succeeded > 0 ? "Succeeded" : "", "min", "median", "90%",
             "max", has_limit ? "     asked" : "");
    SHEET_EACH (spread_row, row, &set->spreads) {
        AUTO(buffer_free) struct buffer line = {0};
        buffer_format(&line, "%-11s", row->title);
        const double values[] = {row->min, row->median, row->p90, row->max, row->limit};
        for (size_t i = 0; i < COUNT_OF(values) - !has_limit; i++) {
            struct figure figure = figure_of(row, values[i]);
            buffer_format(&line, "%*s%s", (int)(10 - MIN(glyphs_width(figure.text), 9)), "", figure.text);
        }
        if (overview->runs >= FEWEST_TO_DRAW && page->width >= FIGURES_WIDTH + SPREAD_BINS) {
            double heights[SPREAD_BINS];
            for (size_t i = 0; i < SPREAD_BINS; i++)
                heights[i] = cell_nonzero(row->bins[i]).number;
            buffer_text(&line, "  ");
            sparkline_append(&line, heights, SPREAD_BINS, 0);
        }
        page_say(page, STYLE_PLAIN, "%s", line.bytes);
    }
}

static void say_more(struct page *page, size_t count, size_t shown)
{
    if (count > shown)
        page_say(page, STYLE_FAINT, "      and %s more: sonde report --all",
                 figure_count((double)(count - shown)).text);
}

static void append_place(struct buffer *text, const struct group_row *group)
{
    static const char *const links[RUN_CAUSES] = {[WHY_OUT_OF_MEMORY] = "most held by",
                                                  [WHY_MEMORY] = "most held by",
                                                  [WHY_TIME_LIMIT] = "last at",
                                                  [WHY_SIGNAL] = "last at",
                                                  [WHY_VANISHED] = "last at",
                                                  [WHY_INPUT] = "most at",
                                                  [WHY_WORK] = "most at",
                                                  [WHY_WORK_OR_HOST] = "most at",
                                                  [WHY_WAITING] = "most at"};
    const struct place *place = &group->place;
    if (!place->file && !place->function)
        return;
    buffer_format(text, ", %s ", links[group->cause] ?: "at");
    if (place->file)
        figure_append_place(text, place->file, place->line);
    else
        buffer_text(text, place->function);
    if (place->source)
        buffer_format(text, "  %.60s", place->source);
}

static void print_groups(struct page *page, const struct sheet *groups, size_t most)
{
    for (size_t i = 0; i < MIN(groups->row_count, most); i++) {
        const struct group_row *group = &SHEET_ROWS(group_row, groups)[i];
        AUTO(text_free) char *count = text_format("%4.0f  ", group->runs);
        AUTO(buffer_free) struct buffer text = {0};
        if (!starts_with(group->reason, group->example) || !starts_with(group->names, group->example))
            buffer_format(&text, "%s: ", group->names);
        buffer_text(&text, group->reason);
        if (group->detail)
            buffer_format(&text, " (%s)", group->detail);
        append_place(&text, group);
        page_say_item(page, count, text.bytes);
    }
    say_more(page, groups->row_count, most);
}

static void print_heading_of_part(struct page *page, const char *heading)
{
    page_end_line(page);
    page_say(page, STYLE_HEADING, "%s", heading);
}

// A script must get it whole, so it is never wrapped.
static void print_for_script(struct page *page, const char *before, const char *text)
{
    page_put(page, STYLE_PLAIN, before);
    page_put(page, STYLE_PLAIN, text);
    page_end_line(page);
}

static void print_failures(struct page *page, const struct set *set, size_t row_limit)
{
    if (!set->failures.row_count)
        return;
    print_heading_of_part(page, "Failed");
    print_groups(page, &set->failures, row_limit ?: USUAL_FAILURES);
    page_say(page, STYLE_FAINT, "      To look at one: sonde report %s",
             SHEET_ROWS(group_row, &set->failures)->example);
    if (overview_of(set)->failed_array)
        print_for_script(page, "      To run them again: --array=", overview_of(set)->failed_array);
}

static void print_requests(struct page *page, const struct set *set)
{
    const struct set_overview *overview = overview_of(set);
    if (!set->requests.row_count)
        return;
    print_heading_of_part(page, "Ask Slurm for this, plus what the rest of the script needs");
    SHEET_EACH (request_row, row, &set->requests) {
        bool is_usual = strcmp(row->id, "usual") == 0,
             is_named = !is_usual && !row->array && row->runs < overview->runs;
        if (row->runs < overview->runs || !is_usual)
            page_say(page, STYLE_FAINT, "# %s %s %s%s%s%s", figure_count(row->runs).text,
                     plural(row->runs, "run", "runs"), row->words,
                     row->is_guess != 0 ? " (a guess: twice as much)" : "", is_named ? ": " : "",
                     is_named ? row->names : "");
        print_for_script(page, "", row->sbatch);
    }
    double percent = 100 * overview->saved_core_hours / overview->reserved_core_hours;
    if (percent >= 1)
        page_say(page, STYLE_PLAIN, "That would have saved %s of %s core-hours (%.0f%%).",
                 figure_hours(overview->saved_core_hours).text,
                 figure_hours(overview->reserved_core_hours).text, percent);
}

static void print_sums(struct page *page, const struct set *set, size_t row_limit)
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
static void print_findings(struct page *page, const struct set *set, size_t most, bool is_summary)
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

void set_print_omissions(struct page *page, const struct set *set, size_t row_limit)
{
    if (!set->omissions.row_count)
        return;
    page_say(page, STYLE_HEADING, "Left out");
    print_groups(page, &set->omissions, row_limit ?: USUAL_FAILURES);
}

static void print_estimate(struct page *page, const struct set *set)
{
    const struct set_overview *overview = overview_of(set);
    if (overview->summed_runs < overview->runs)
        page_say(page, STYLE_FAINT,
                 "Shares and advice are estimated from %s of the runs; `sonde report --all` reads each.",
                 figure_count(overview->summed_runs).text);
}

static void print_summary(struct page *page, const struct set *set, size_t row_limit, bool has_tables)
{
    if (!set->runs.row_count) {
        page_say(page, STYLE_ALARM, "No run has ended yet.");
    } else {
        print_heading(page, set);
        if (has_tables)
            print_spreads(page, set);
    }
    print_failures(page, set, row_limit);
    if (set->outliers.row_count)
        print_heading_of_part(page, "Stand out");
    print_groups(page, &set->outliers, row_limit ?: USUAL_GROUPS);
    print_requests(page, set);
    if (has_tables)
        print_sums(page, set, row_limit);
    print_findings(page, set, row_limit ?: USUAL_FINDINGS, true);
    print_estimate(page, set);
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
        print_findings(page, set, request->row_limit ?: SIZE_MAX, false);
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
        print_estimate(page, set);
}
