// Programs and workers, in the summary.
#include "analysis/figures.h"
#include "analysis/threads/waits.h"
#include "analysis/workers/pools.h"
#include "analysis/workers/programs.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

enum { MOST_PROGRAMS = 6, MOST_IDLE_LINES = 3 };

static void print_slowest_stage(struct page *page, const struct analysis *analysis, struct sheet *programs)
{
    SHEET_SORT(program_row, programs, awaited_s);
    const struct program_row *stage = SHEET_ROWS(program_row, programs);
    double wall_s = analysis->job.rank_wall_us / 1e6;
    if (stage->awaited_s >= 4 * notable_delay_s(analysis))
        page_say(page, STYLE_WARNING, "The other stages wait for %s, for %s s of the %s s.", stage->label,
                 figure_seconds(fmin(stage->awaited_s, wall_s)).text, figure_seconds(wall_s).text);
}

static void print_failures(struct page *page, const struct sheet *programs)
{
    enum { MOST_NAMED = 4 };
    AUTO(buffer_free) struct buffer list = {0};
    size_t count = 0;
    SHEET_EACH (program_row, row, programs)
        if (row->failed > 0 && count++ < MOST_NAMED)
            buffer_format(&list, "%s%s (%.0f of %.0f, %s)", list.size ? ", " : "", row->label, row->failed,
                          fmax(row->runs, row->failed), row->failure);
    if (count)
        page_say(page, STYLE_WARNING, "Runs that failed: %s%s", list.bytes,
                 count > MOST_NAMED ? ", and more." : ".");
}

double section_programs(struct page *page, const struct analysis *analysis, NO_WALL)
{
    AUTO(sheet_free) struct sheet programs = query_run(analysis, &programs_table);
    if (!programs_are_several(analysis, &programs))
        return 0;
    size_t count = 2;
    while (count < MIN(programs.row_count, MOST_PROGRAMS) &&
           SHEET_ROWS(program_row, &programs)[count].cpu_percent >= 1)
        count++;
    text_print_sheet(page, &programs,
                     &(struct layout){{"label", "cpu_percent", "cpu_s", "runs", "peak_bytes", "read_bytes",
                                       "written_bytes"},
                                      "Programs"},
                     count);
    section_say_more(page, programs.row_count, count, "programs");
    print_failures(page, &programs);
    print_slowest_stage(page, analysis, &programs);
    return INFINITY;
}

double section_idle_lines(struct page *page, const struct analysis *analysis, NO_WALL)
{
    AUTO(sheet_free) struct sheet lines = query_run(analysis, &idle_lines_table);
    size_t count = 0;
    double idle_s = 0;
    SHEET_EACH (idle_line, line, &lines) {
        count += count < MOST_IDLE_LINES && line->idle_s >= 2 * notable_delay_s(analysis);
        idle_s += line->idle_s;
    }
    if (!count || idle_s < analysis->cpu_us / 1e6 / 4)
        return 0;
    page_say(page, STYLE_HEADING, "Lines that leave workers idle (in seconds, over all workers)");
    const char *detail = SHEET_ROWS(idle_line, &lines)->place.source ? "source" : "function";
    text_print_sheet(page, &lines, &(struct layout){{"idle_s", "file", detail}, .is_bare = true}, count);
    // At least the main thread is at work, or waits for something that another section names.
    return fmin(idle_s, analysis->job.rank_wall_us / 1e6) / 2 / analysis->job.rank_count;
}

double section_pools(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    AUTO(sheet_free) struct sheet pools = query_run(analysis, &pools_table);
    const struct pool_row *pool = SHEET_ROWS(pool_row, &pools);
    double run_s = analysis->job.wall_us / 1e6 - wall->seconds[WALL_STARVED];
    if (!pools.row_count || pool->lost_s < fmax(0.05, run_s / 10) || pool->lost_s < pool->most_s / 5)
        return 0;
    page_say(
        page, STYLE_WARNING,
        "Uneven workers: %.0f %s of %s worked for %s s to %s s each. Equal shares would end %s s sooner.",
        pool->workers, pool->kind, pool->name, figure_seconds(pool->least_s).text,
        figure_seconds(pool->most_s).text, figure_seconds(pool->lost_s).text);
    return pool->lost_s;
}
