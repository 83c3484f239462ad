// Which rank failed first, and where a process crashed.
#include "analysis/figures.h"
#include "analysis/job/crashes.h"
#include "core/alloc.h"
#include "core/file.h"
#include "output/report/summary/sections.h"

static void print_first_failed(struct page *page, const struct analysis *analysis)
{
    const struct totals *job = &analysis->job;
    if (job->rank_count < 2 || !job->first_failed)
        return;
    const struct end *end = job->ranks[job->first_failed].end;
    AUTO(text_free)
    char *how = !end                                  ? text_copy("it crashed")
                : end->ending == ENDING_EXIT          ? text_format("exit %u", end->code)
                : end->ending == ENDING_OUT_OF_MEMORY ? text_copy("out of memory")
                                                      : text_copy(figure_signal(end->code).text);
    page_say(page, STYLE_ALARM, "Rank %u failed first: %s.",
             profile_rank(analysis->profile, job->first_failed)->number, how);
}

static void print_crash(struct page *page, const struct analysis *analysis, const struct crash_row *crash)
{
    const struct place *place = &crash->place;
    AUTO(buffer_free) struct buffer line = {0};
    buffer_text(&line, path_name(profile_string(analysis->profile, crash->command.id)));
    if (analysis->job.rank_count > 1)
        buffer_format(&line, " of rank %.0f", crash->rank);
    buffer_format(&line, " crashed with %s in %s", figure_signal((uint32_t)crash->signal).text,
                  place->function);
    if (place->file) {
        buffer_text(&line, " at ");
        figure_append_place(&line, place->file, place->line);
    }
    if (place->call)
        buffer_format(&line, ", in its call of %s", place->call);
    page_say(page, STYLE_ALARM, "%s.", line.bytes);
    if (place->source)
        page_say_item(page, "  ", place->source);
}

void section_failure(struct page *page, const struct analysis *analysis)
{
    print_first_failed(page, analysis);
    AUTO(sheet_free) struct sheet crashes = query_run(analysis, &crashes_table);
    if (!crashes.row_count)
        return;
    print_crash(page, analysis, SHEET_ROWS(crash_row, &crashes));
    if (crashes.row_count > 1)
        section_say_more(page, crashes.row_count, 1, "crashes");
    else
        page_say(page, STYLE_FAINT, "  its call stack: sonde report --crashes");
}
