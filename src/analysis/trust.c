#include "analysis/trust.h"

#include "analysis/job/resources.h"
#include "analysis/regions/counters.h"
#include "analysis/threads/tasks.h"
#include "base/compiler.h"
#include "profile/estimates.h"

#include <string.h>

static const struct field sample_fields[] = {
    {"count", FIELD_INTEGER},
    {"lost", FIELD_INTEGER},
    {"rooted", FIELD_INTEGER},
    {"cpu_s", FIELD_SECONDS},
    {"period_s", FIELD_SECONDS},
    {"error_percent", FIELD_PERCENT},
    {"rooted_percent", FIELD_PERCENT},
    {"coverage_percent", FIELD_PERCENT},
    {"unexplained_s", FIELD_SECONDS},
    {"unexplained_percent", FIELD_PERCENT},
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
        biased_us += analysis->threads[use->thread].sampled_us ? (double)use->biased_us : 0;
    return biased_us / fmax(analysis->cpu_us, analysis->sampled_us);
}

struct sheet samples_sheet(const struct analysis *analysis)
{
    double lost = 0, count = (double)analysis->sample_count;
    bool is_biased = false;
    TABLE_EACH (const struct note, note, &analysis->profile->tables[ROW_NOTE]) {
        lost += (double)note->lost_samples;
        is_biased |= strcmp(profile_string(analysis->profile, note->what), NOTE_BIASED_SAMPLES) == 0;
    }
    double unexplained_us = isnan(analysis->kernel_cpu_us) ? NAN : analysis->cpu_us - analysis->sampled_us;

    struct sheet sheet = sheet_new(analysis->profile, sample_fields);
    sheet_add(&sheet, (union cell[]){
                          cell_number(count),
                          cell_number(lost),
                          cell_number((double)analysis->rooted_count),
                          cell_seconds(analysis->sampled_us),
                          cell_nonzero(analysis->job.first_rank->period_us / 1e6),
                          cell_number(share_error_percent(count, is_biased ? biased_part(analysis) : 0)),
                          cell_percent((double)analysis->rooted_count, count),
                          cell_percent(analysis->sampled_us, analysis->kernel_cpu_us),
                          cell_seconds(unexplained_us),
                          cell_percent(unexplained_us, analysis->cpu_us),
                      });
    return sheet;
}

double unexplained_where_sampled_s(const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet samples = samples_sheet(analysis), unsampled = unsampled_sheet(analysis);
    return sheet_number(&samples, 0, "unexplained_s") - sheet_sum(&unsampled, "cpu_s");
}

static const struct field note_fields[] = {
    {"what", FIELD_TEXT}, {"why", FIELD_TEXT}, {"remedy", FIELD_TEXT}, {0}};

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
    sheet_add(sheet, (union cell[]){cell_text(what), cell_text(why), cell_text(remedy)});
}

struct sheet unavailable_sheet(const struct analysis *analysis)
{
    struct sheet sheet = notes_sheet(analysis);
    AUTO(sheet_free) struct sheet unsampled = unsampled_sheet(analysis);
    for (size_t row = 0; row < unsampled.row_count; row++)
        add_gap(&sheet, "Samples of some processes", sheet_text(&unsampled, row, "why"),
                sheet_text(&unsampled, row, "remedy"));

    AUTO(sheet_free) struct sheet memory = memory_sheet(analysis);
    if (isnan(analysis->job.wall_us))
        add_gap(&sheet, "Time and resources", "the profile ends before its first reading", NULL);
    else if (isnan(sheet_number(&memory, 0, "mean")))
        add_gap(&sheet, "Memory over time", "the job ended before its memory was read", NULL);
    if (analysis->job.fate == FATE_VANISHED)
        add_gap(&sheet, "Exit status", "the profile has no record of how the job ended", NULL);
    return sheet;
}
