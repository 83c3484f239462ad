// The end of the summary: what is missing, and how far to trust the rest.
#include "analysis/trust.h"
#include "analysis/figures.h"
#include "analysis/threads/tasks.h"
#include "core/file.h"
#include "output/report/summary/sections.h"

enum { MOST_REMARKS = 5, FEW_SAMPLES = 25, NOTABLE_PERCENT = 1, WELL_ROOTED_PERCENT = 99 };
enum { UNEXPLAINED_PERCENT = 20, UNEXPLAINED_MS = 100 };

static void print_unsampled(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet groups = query_run(analysis, &unsampled_table);
    SHEET_EACH (unsampled_row, group, &groups) {
        if (analysis->sample_count && group->cpu_percent < NOTABLE_PERCENT)
            continue;

        const char *program = path_name(profile_string(analysis->profile, group->command.id));
        double others = group->processes - 1;
        AUTO(buffer_free) struct buffer who = {0};
        buffer_text(&who, *program ? program : "a process");
        if (others > 0)
            buffer_format(&who, " and %s more", figure_count(others).text);
        page_say(page, STYLE_PLAIN, "Not sampled: %s s of CPU time (%s) in %s, %s. To see inside, %s.",
                 figure_seconds(group->cpu_s).text, figure_percent(group->cpu_percent).text, who.bytes,
                 group->why, group->remedy);
    }
}

// Time that no sample explains, in processes that were sampled, when no note gives a cause.
static void print_unexplained(struct page *page, const struct analysis *analysis)
{
    double seconds = unexplained_where_sampled_s(analysis);
    double percent = 100 * seconds * 1e6 / analysis->cpu_us;
    if (seconds * 1e3 >= UNEXPLAINED_MS && percent >= UNEXPLAINED_PERCENT &&
        !analysis->profile->tables[ROW_NOTE].count)
        page_say(page, STYLE_PLAIN,
                 "Not sampled: %s s of CPU time (%s), most likely in starting and ending processes, or in "
                 "threads that were very short or did not come from pthread_create.",
                 figure_seconds(seconds).text, figure_percent(percent).text);
}

void section_gaps(struct page *page, const struct analysis *analysis)
{
    print_unsampled(page, analysis);
    print_unexplained(page, analysis);
    AUTO(sheet_free) struct sheet notes = notes_sheet(analysis);
    for (size_t row = 0; row < MIN(notes.row_count, MOST_REMARKS); row++) {
        const struct gap *note = &SHEET_ROWS(gap, &notes)[row];
        const char *remedy = note->remedy;
        page_say(page, STYLE_PLAIN, "%s: %s%s%s.", note->what, note->why, remedy ? "; " : "",
                 remedy ? remedy : "");
    }
    section_say_more(page, notes.row_count, MOST_REMARKS, "json");
}

void section_problems(struct page *page, const struct analysis *analysis)
{
    size_t count = analysis->profile->problems.count;
    for (size_t i = 0; i < MIN(count, MOST_REMARKS); i++)
        page_say(page, STYLE_ALARM, "Incomplete profile: %s", analysis->profile->problems.items[i]);
    section_say_more(page, count, MOST_REMARKS, "json");
}

static void append_coverage(struct buffer *line, const struct sampling *samples)
{
    double count = samples->count, error = samples->error_percent;
    double coverage = samples->coverage_percent;
    buffer_format(line, "%s %s", figure_count(count).text, plural(count, "sample", "samples"));
    if (count < FEW_SAMPLES) {
        buffer_text(line, ": too few to trust the shares.");
        return;
    }
    if (!isnan(error))
        buffer_format(line, " (±%s points)", figure_fixed(fmax(error, 0.1), error < 1.5).text);
    if (!isnan(coverage))
        buffer_format(line, " cover %s%% of the CPU time", figure_fixed(coverage, 0).text);
    buffer_text(line, ".");
}

void section_samples(struct page *page, const struct analysis *analysis)
{
    struct sampling samples = sampling_measure(analysis);
    AUTO(buffer_free) struct buffer line = {0};
    double lost = samples.lost, rooted = samples.rooted_percent;
    if (analysis->sample_count)
        append_coverage(&line, &samples);
    else if (isnan(analysis->kernel_cpu_us))
        buffer_text(&line, "No samples.");
    else
        buffer_format(&line, "No samples in %s s of CPU time.",
                      figure_seconds(analysis->kernel_cpu_us / 1e6).text);
    if (lost > 0)
        buffer_format(&line, " %s %s lost.", figure_count(lost).text, plural(lost, "was", "were"));
    if (rooted < WELL_ROOTED_PERCENT)
        buffer_format(
            &line, " %s%% of the call stacks are incomplete. Their time is missing from the callers' totals.",
            figure_fixed(100 - rooted, 0).text);
    if (analysis_is_narrowed(analysis))
        buffer_text(
            &line,
            " The resources at the top are for the whole job. The other figures are for your selection.");
    page_say(page, STYLE_PLAIN, "%s", line.bytes);
}
