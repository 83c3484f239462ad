// Regions, counters and sampled events, in the summary.
#include "analysis/regions/regions.h"
#include "analysis/code/events.h"
#include "analysis/figures.h"
#include "analysis/regions/counters.h"
#include "analysis/threads/cores.h"
#include "core/alloc.h"
#include "output/report/counters.h"
#include "output/report/summary/sections.h"

enum { MOST_REGIONS = 12, MOST_MISTAKES = 4, MOST_EVENT_LINES = 5 };

static void print_mistakes(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet mistakes = query_run(analysis, &region_mistakes_table);
    for (size_t row = 0; row < MIN(mistakes.row_count, MOST_MISTAKES); row++) {
        const struct mistake_row *mistake = &SHEET_ROWS(mistake_row, &mistakes)[row];
        double count = mistake->count;
        page_say(page, STYLE_ALARM, count > 1 ? "Region '%s' %s (%s times)." : "Region '%s' %s.",
                 mistake->name, mistake->mistake, figure_count(count).text);
    }
    if (mistakes.row_count > MOST_MISTAKES)
        page_say(page, STYLE_FAINT, "  and %zu more mistakes: sonde report --json",
                 mistakes.row_count - MOST_MISTAKES);
}

double section_regions(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    AUTO(sheet_free) struct sheet regions = query_run(analysis, &regions_table);
    AUTO(alloc_free) bool *is_users = alloc_zeroed(regions.row_count + 1, sizeof *is_users);
    for (size_t row = 0; row < regions.row_count; row++)
        is_users[row] =
            !region_is_a_librarys(((const struct region_row *)sheet_row(&regions, row))->name ?: "");
    sheet_keep_rows(&regions, is_users);
    size_t count = regions.row_count;
    struct layout layout = {{"depth", "calls", "total_s", "self_s", "min_s", "mean_s", "max_s"}, "Regions"};
    SHEET_EACH (region_row, region, &regions)
        if (region->threads > 1)
            layout = (struct layout){{"depth", "calls", "total_s", "self_s", "min_s", "mean_s", "max_s",
                                      "threads", "slowest_thread_s"},
                                     "Regions"};
    if (analysis->stretch.is_part)
        layout = (struct layout){{"depth", "calls", "total_s", "self_s"}, "Regions"};
    sheet_keep_largest(&regions, "total_s", MOST_REGIONS);
    if (count)
        counters_print_sheet(page, &regions, &layout, MOST_REGIONS);
    section_say_more(page, count, MOST_REGIONS, "regions");
    print_mistakes(page, analysis);
    return wall->seconds[WALL_COMPUTING];
}

static void print_affinity(struct page *page, const struct analysis *analysis)
{
    struct affinity affinity = affinity_measure(analysis);
    double busy = affinity.busy_threads, moved = affinity.moved_threads;
    double sharers = affinity.smt_threads;
    if (moved)
        page_say(page, STYLE_WARNING,
                 "%.0f of %.0f counted %s moved between cores, and found %s caches cold. To stop that, set "
                 "OMP_PLACES=cores OMP_PROC_BIND=close, or use taskset or the launcher's binding.",
                 moved, busy, plural(busy, "thread", "threads"), plural(moved, "its", "their"));
    if (sharers)
        page_say(
            page, STYLE_WARNING,
            "%.0f counted threads shared a core through SMT, and so its caches and cycles. To stop that, set "
            "OMP_PLACES=cores OMP_PROC_BIND=spread, with no more threads than physical cores.",
            sharers);
}

double section_counters(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    AUTO(sheet_free) struct sheet run = query_run(analysis, &run_counters_table);
    if (run.field_count == counter_sheet_first(&run))
        return 0;
    counters_print_sheet(page, &run, &(struct layout){{"where"}, "Counters"}, 1);
    print_affinity(page, analysis);
    return wall->seconds[WALL_COMPUTING];
}

double section_events(struct page *page, const struct analysis *analysis, NO_WALL)
{
    AUTO(sheet_free) struct sheet lines = query_run(analysis, &event_lines_table);
    if (!lines.row_count)
        return 0;
    double count = 0, samples = 0;
    SHEET_EACH (event_row, row, &lines) {
        count += row->count;
        samples += row->samples;
    }
    page_say(page, STYLE_HEADING, "%s: about %s, from %s %s", SHEET_ROWS(event_row, &lines)->event,
             figure_count(count).text, figure_count(samples).text, plural(samples, "sample", "samples"));
    text_print_sheet(page, &lines,
                     &(struct layout){{"percent", "file", "function", "source"}, .is_bare = true},
                     MOST_EVENT_LINES);
    return INFINITY;
}
