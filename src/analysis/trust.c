#include "analysis/trust.h"

#include "analysis/job/resources.h"
#include "analysis/query/query.h"
#include "analysis/regions/counters.h"
#include "analysis/threads/tasks.h"
#include "base/compiler.h"
#include "profile/estimates.h"

#include <string.h>

static const struct field sample_fields[] = {
    COLUMN(sampling, count, FIELD_INTEGER),
    COLUMN(sampling, lost, FIELD_INTEGER),
    COLUMN(sampling, rooted, FIELD_INTEGER),
    COLUMN(sampling, cpu_s, FIELD_SECONDS),
    COLUMN(sampling, period_s, FIELD_SECONDS),
    COLUMN(sampling, error_percent, FIELD_PERCENT),
    COLUMN(sampling, rooted_percent, FIELD_PERCENT),
    COLUMN(sampling, coverage_percent, FIELD_PERCENT),
    COLUMN(sampling, unexplained_s, FIELD_SECONDS),
    COLUMN(sampling, unexplained_percent, FIELD_PERCENT),
    {0},
};

// The part of the selected CPU time that a crowded core may have misplaced or hidden; NaN if it was not
// saved.
static double biased_part(const struct analysis *analysis)
{
    if (!(analysis->job.first_rank->flags & RANK_HAS_ERRORS))
        return NAN;
    double biased_us = fmax(0, analysis->cpu_us - analysis->sampled_us);
    TABLE_EACH (const struct thread_use, use, &analysis->profile->tables[ROW_THREAD_USE])
        if (analysis->threads[use->thread].sampled_us &&
            analysis_selects_time(analysis, rank_of_thread(analysis->profile, use->thread), use->time_us))
            biased_us += (double)use->biased_us;
    return biased_us / fmax(analysis->cpu_us, analysis->sampled_us);
}

struct sampling sampling_measure(const struct analysis *analysis)
{
    double lost = 0, count = (double)analysis->sample_count;
    bool is_biased = false;
    TABLE_EACH (const struct note, note, &analysis->profile->tables[ROW_NOTE]) {
        lost += (double)note->lost_samples;
        is_biased |= strcmp(profile_string(analysis->profile, note->what), NOTE_BIASED_SAMPLES) == 0;
    }
    double unexplained_us = isnan(analysis->kernel_cpu_us) ? NAN : analysis->cpu_us - analysis->sampled_us;
    double even_count = analysis->skip_variance_ms2 > 0
                            ? fmin(count, analysis->sampled_us / analysis_period_us(analysis))
                            : count;

    return (struct sampling){
        .count = count,
        .lost = lost,
        .rooted = (double)analysis->rooted_count,
        .cpu_s = analysis->sampled_us / 1e6,
        .period_s = cell_nonzero(analysis->job.first_rank->period_us / 1e6).number,
        .error_percent = share_error_percent(even_count, is_biased ? biased_part(analysis) : 0),
        .rooted_percent = cell_percent((double)analysis->rooted_count, count).number,
        .coverage_percent = cell_percent(analysis->sampled_us, analysis->kernel_cpu_us).number,
        .unexplained_s = unexplained_us / 1e6,
        .unexplained_percent = cell_percent(unexplained_us, analysis->cpu_us).number,
    };
}

static struct sheet samples_sheet(const struct analysis *analysis)
{
    struct sampling sampling = sampling_measure(analysis);
    return sheet_of_row(NULL, sample_fields, &sampling, sizeof sampling);
}

const struct table_spec samples_table = {"samples", .build = samples_sheet, .is_single = true};

double unexplained_where_sampled_s(const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet unsampled = query_run(analysis, &unsampled_table);
    double left_s = sampling_measure(analysis).unexplained_s;
    SHEET_EACH (unsampled_row, row, &unsampled)
        left_s -= row->cpu_s;
    return left_s;
}

static const struct field note_fields[] = {
    COLUMN(gap, what, FIELD_TEXT), COLUMN(gap, why, FIELD_TEXT), COLUMN(gap, remedy, FIELD_TEXT), {0}};

struct sheet notes_sheet(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct sheet sheet = sheet_new(profile, note_fields);
    AUTO(table_free) struct table seen = SET_OF(uint32_t[2]);
    TABLE_EACH (const struct note, note, &profile->tables[ROW_NOTE]) {
        if (note->what && table_insert(&seen, (uint32_t[]){note->what, note->why}))
            sheet_add(&sheet, (union cell[]){cell_string(profile, note->what),
                                             cell_text(profile_string(profile, note->why)),
                                             cell_string(profile, note->remedy)});
    }
    counters_add_gaps(analysis, &sheet);
    return sheet;
}

static void add_gap(struct sheet *sheet, const char *what, const char *why, const char *remedy)
{
    sheet_add(sheet, &(struct gap){what, why, remedy});
}

static struct sheet unavailable_sheet(const struct analysis *analysis)
{
    struct sheet sheet = notes_sheet(analysis);
    AUTO(sheet_free) struct sheet unsampled = query_run(analysis, &unsampled_table);
    SHEET_EACH (unsampled_row, row, &unsampled)
        add_gap(&sheet, "Samples of some processes", row->why, row->remedy);
    if (isnan(analysis->job.wall_us))
        add_gap(&sheet, "Time and resources", "the profile ends before its first reading", NULL);
    else if (isnan(memory_range(analysis).mean))
        add_gap(&sheet, "Memory over time", "the job ended before its memory was read", NULL);
    if (analysis->job.fate == FATE_VANISHED)
        add_gap(&sheet, "Exit status", "the profile has no record of how the job ended", NULL);
    return sheet;
}

const struct table_spec unavailable_table = {"unavailable", .build = unavailable_sheet};
