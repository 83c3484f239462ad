#include "analysis/mpi/late_step.h"

#include "analysis/mpi/calls.h"
#include "analysis/mpi/stacks.h"
#include "analysis/query/query.h"
#include "core/alloc.h"
#include "core/match.h"

// A function on the way to the call: how far out it is, and its line that leads on. All zeros for any other.
struct level {
    uint32_t number, line;
};

// By frame, the calls of the sites there that wait for other ranks.
static double *count_meetings(const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet sites = query_run(analysis, &mpi_sites_table);
    double *calls = alloc_zeroed(profile_count(analysis->profile, ROW_FRAME), sizeof *calls);
    SHEET_EACH (mpi_call_row, site, &sites)
        if (site->key.frame && site->is_split && !fits_pattern(site->function, "MPI_@(I*|*[Ss]end)"))
            calls[site->key.frame] += site->calls;
    return calls;
}

// By function.
static struct level *find_levels(const struct profile *profile, uint32_t call)
{
    struct level *levels = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *levels);
    for (uint32_t id = call, number = 1; id; id = profile_stack(profile, id)->parent, number++) {
        const struct frame *frame = stack_tip(profile, id);
        if (!levels[frame->function].line)
            levels[frame->function] = (struct level){number, frame->line};
    }
    return levels;
}

// It grows with how long before the call a line ran. The lines above the call's come first, from the
// innermost function outwards. Those below it ran in the loop's previous round.
static uint64_t distance_of(const struct level *levels, const struct frame *frame, uint64_t of_caller)
{
    struct level level = levels[frame->function];
    uint64_t place = (uint64_t)level.number << 32;
    if (!level.line || !frame->line)
        return of_caller;
    return frame->line <= level.line ? place + level.line - frame->line : UINT64_MAX - place - frame->line;
}

// By stack, whether it is nearer to the call than any other meeting is. A brief one may have no sample, and
// one that is made far less often is outside the loop.
static bool *mark_step(const struct analysis *analysis, const double *calls, uint32_t call)
{
    const struct profile *profile = analysis->profile;
    uint32_t count = profile_count(profile, ROW_STACK), own_frame = analysis->stacks[call].own_frame;
    AUTO(alloc_free) struct level *levels = find_levels(profile, call);
    AUTO(alloc_free) bool *meets = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *meets);
    uint64_t start = UINT64_MAX, end = distance_of(levels, profile_frame(profile, own_frame), 0);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FRAME); id++) {
        const struct frame *frame = profile_frame(profile, id);
        if (calls[id] < calls[own_frame] / 4)
            continue;
        meets[frame->function] = !levels[frame->function].line;
        if (distance_of(levels, frame, 0) > end)
            start = MIN(start, distance_of(levels, frame, 0));
    }
    AUTO(alloc_free) uint64_t *distances = alloc_zeroed(count, sizeof *distances);
    distances[0] = UINT64_MAX;
    for (uint32_t id = 1; id < count; id++) {
        const struct frame *frame = stack_tip(profile, id);
        uint64_t above = distances[profile_stack(profile, id)->parent];
        distances[id] = distance_of(levels, frame, above);
        // Several steps may end with the call's own function. On the call's own way, the low half is 0.
        bool is_other_way = frame->function == profile_frame(profile, own_frame)->function && (uint32_t)above;
        if (meets[frame->function] || is_other_way)
            start = MIN(start, above);
    }
    bool *is_in_step = alloc_zeroed(count, sizeof *is_in_step);
    for (uint32_t id = 1; id < count; id++)
        is_in_step[id] = distances[id] < start && !stack_mpi_function(profile, id);
    return is_in_step;
}

bool *late_step_find(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint32_t count = profile_count(profile, ROW_STACK), longest = 0;
    AUTO(alloc_free) double *calls = count_meetings(analysis);
    AUTO(alloc_free) double *waits_us = alloc_zeroed(count, sizeof *waits_us);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (!analysis_selects(analysis, sample) || !stack_mpi_function(profile, sample->stack) ||
            calls[analysis->stacks[sample->stack].own_frame] == 0)
            continue;
        waits_us[sample->stack] += (double)sample->weight;
        longest = waits_us[sample->stack] > waits_us[longest] ? sample->stack : longest;
    }
    bool *is_in_step = longest ? mark_step(analysis, calls, longest) : NULL;
    double work_us = 0;
    for (uint32_t id = 1; is_in_step && id < count; id++)
        work_us += is_in_step[id] ? (double)analysis->stacks[id].self_us : 0;
    if (work_us < waits_us[longest] / analysis->job.rank_count)
        alloc_free(&is_in_step);
    return is_in_step;
}
