// What held the job up, and where its threads stand, in the summary.
#include "analysis/threads/waits.h"
#include "analysis/figures.h"
#include "analysis/threads/positions.h"
#include "analysis/threads/tasks.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

enum { MOST_WAITS = 4, MOST_PLACES = 6 };

// Starving matters if it is both this share of the CPU time and this long.
static const double notable_share = 0.1, notable_s = 0.05;

static const struct field shown_fields[] = {
    {"state", FIELD_TEXT},
    {"seconds", FIELD_SECONDS},
    {"threads", FIELD_INTEGER},
    {"file", FIELD_PLACE, ""},
    {"line", FIELD_INTEGER},
    {"detail", FIELD_TEXT, ""},
    {"stale", FIELD_FLAG, .marks_stale = true},
    {"error", FIELD_SECONDS, "±"},
    {"object", FIELD_LONG_PATH, ""},
    {0},
};

// The source line if there is one, and else the functions.
static char *describe_site(const struct place *place)
{
    if (place->source)
        return text_copy(place->source);
    return place->call ? text_format("%s, from %s", place->call, place->function)
                       : text_copy(place->function);
}

static void show_site(struct sheet *shown, const struct place *place, double seconds, double error_s,
                      double threads, const char *object)
{
    sheet_add(shown, (union cell[]){cell_text(place->state), cell_number(seconds), cell_number(threads),
                                    cell_text(place->file), cell_number(place->line),
                                    sheet_keep(shown, describe_site(place)), cell_number(place->stale),
                                    cell_number(error_s), cell_text(object)});
}

double section_waits(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    AUTO(sheet_free)
    struct sheet waits = query_run(analysis, &waits_table),
                 shown = sheet_new(analysis->profile, shown_fields);
    SHEET_SORT(wait_row, &waits, delay_s);
    double delay_s = 0;
    SHEET_EACH (wait_row, wait, &waits) {
        delay_s += wait->delay_s;
        if (shown.row_count < MOST_WAITS && wait->delay_s >= notable_delay_s(analysis))
            show_site(&shown, &wait->place, wait->time_s, wait->error_s, wait->threads, wait->object);
    }
    if (shown.row_count)
        text_print_sheet(
            page, &shown,
            &(struct layout){{"state", "object", "seconds", "error", "threads", "file", "detail"}, "Waits"},
            shown.row_count);
    return fmin(delay_s / analysis->job.rank_count, wall->seconds[WALL_WAITING] + wall->seconds[WALL_IO]);
}

void section_starvation(struct page *page, const struct analysis *analysis)
{
    if (analysis->selection.region) // the kernel tells it only by thread
        return;
    double starved_s = starved_us(analysis) / 1e6;
    if (starved_s >= fmax(notable_s, notable_share * analysis->cpu_us / 1e6))
        page_say(page, STYLE_WARNING, "Threads waited %s s in total for a free core.",
                 figure_seconds(starved_s).text);
}

double section_places(struct page *page, const struct analysis *analysis, NO_WALL)
{
    if (analysis->job.rank_count > 1 || !job_is_unfinished(analysis))
        return 0;
    AUTO(sheet_free) struct sheet places = query_run(analysis, &places_table);
    if (!places.row_count)
        return 0;
    AUTO(sheet_free) struct sheet shown = sheet_new(analysis->profile, shown_fields);
    SHEET_EACH (position_row, row, &places)
        if (shown.row_count < MOST_PLACES)
            show_site(&shown, &row->place, row->for_s, NAN, row->threads, row->object);
    const char *heading = analysis->job.fate == FATE_RUNNING && !analysis->selection.to ? "Now" : "Last seen";
    text_print_sheet(page, &shown,
                     &(struct layout){{"state", "object", "threads", "file", "detail"}, heading},
                     shown.row_count);
    section_say_more(page, places.row_count, shown.row_count, "where");
    return INFINITY;
}
