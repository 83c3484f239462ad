// What held the job up, and where its threads stand, in the summary.
#include "analysis/threads/waits.h"
#include "analysis/figures.h"
#include "analysis/threads/positions.h"
#include "analysis/threads/tasks.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

enum { MOST_WAITS = 4, MOST_PLACES = 6 };

// A delay matters if it is both this share of the run and this long.
static const double notable_share = 0.05, notable_s = 0.05;

static const struct field shown_fields[] = {
    {"state", FIELD_TEXT},     {"seconds", FIELD_SECONDS},    {"threads", FIELD_INTEGER},
    {"file", FIELD_PLACE, ""}, {"line", FIELD_INTEGER},       {"detail", FIELD_TEXT, ""},
    {"stale", FIELD_FLAG},     {"error", FIELD_SECONDS, "±"}, {0},
};

// The source line if there is one, and else the functions.
static char *describe_site(const struct sheet *sites, size_t row)
{
    const char *source = sheet_text(sites, row, "source"), *call = sheet_text(sites, row, "call");
    const char *function = sheet_text(sites, row, "function");
    if (source)
        return text_copy(source);
    return call ? text_format("%s, from %s", call, function) : text_copy(function);
}

static struct sheet show_sites(const struct sheet *sites, const char *seconds_key, const char *error_key,
                               size_t count)
{
    struct sheet shown = sheet_new(sites->profile, shown_fields);
    for (size_t row = 0; row < MIN(count, sites->row_count); row++)
        sheet_add(&shown, (union cell[]){sheet_cell(sites, row, "state"), sheet_cell(sites, row, seconds_key),
                                         sheet_cell(sites, row, "threads"), sheet_cell(sites, row, "file"),
                                         sheet_cell(sites, row, "line"),
                                         sheet_keep(&shown, describe_site(sites, row)),
                                         sheet_cell(sites, row, "stale"),
                                         error_key ? sheet_cell(sites, row, error_key) : cell_number(NAN)});
    return shown;
}

void section_waits(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet waits = waits_sheet(analysis);
    sheet_sort(&waits, "delay_s");
    double least_s = fmax(notable_s, notable_share * analysis->job.rank_wall_us / 1e6);
    size_t count = 0;
    while (count < MIN(waits.row_count, MOST_WAITS) && sheet_number(&waits, count, "delay_s") >= least_s)
        count++;
    AUTO(sheet_free) struct sheet shown = show_sites(&waits, "time_s", "error_s", count);
    if (count)
        text_print_sheet(
            page, &shown,
            &(struct layout){{"state", "seconds", "error", "threads", "file", "detail"}, "Waits"}, count);
}

void section_starvation(struct page *page, const struct analysis *analysis)
{
    if (analysis->selection.region) // the kernel tells it only by thread
        return;
    double starved_s = starved_us(analysis) / 1e6;
    if (starved_s >= fmax(notable_s, 2 * notable_share * analysis->cpu_us / 1e6))
        page_say(page, STYLE_PLAIN, "Starved for %s s: threads were ready to run, but had no core.",
                 figure_seconds(starved_s).text);
}

void section_places(struct page *page, const struct analysis *analysis)
{
    if (analysis->job.rank_count > 1 ||
        (analysis->job.fate != FATE_RUNNING && !totals_was_cut_short(&analysis->job)))
        return;
    AUTO(sheet_free) struct sheet places = places_sheet(analysis);
    if (!places.row_count)
        return;
    AUTO(sheet_free) struct sheet shown = show_sites(&places, "for_s", NULL, MOST_PLACES);
    const char *heading = analysis->job.fate == FATE_RUNNING ? "Now" : "Last seen";
    text_print_sheet(page, &shown, &(struct layout){{"state", "threads", "file", "detail"}, heading},
                     shown.row_count);
    section_say_more(page, places.row_count, shown.row_count, "where");
}
