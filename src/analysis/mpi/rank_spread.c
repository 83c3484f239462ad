#include "analysis/mpi/rank_spread.h"

#include "core/alloc.h"

// Consecutive samples of one rank. A rank's file gives a single run, so there are few to sort.
struct run {
    uint32_t rank, first, end;
};

static int by_rank(const void *first, const void *second)
{
    return COMPARE(((const struct run *)first)->rank, ((const struct run *)second)->rank);
}

static struct table find_runs(const struct profile *profile)
{
    struct table runs = {.row_size = sizeof(struct run)};
    struct run *last = NULL;
    const struct sample *samples = profile->tables[ROW_SAMPLE].rows;
    for (uint32_t i = 0; i < profile_count(profile, ROW_SAMPLE); i++) {
        uint32_t rank = rank_of_thread(profile, samples[i].thread);
        if (!last || last->rank != rank)
            last = table_append(&runs, &(struct run){rank, i});
        last->end = i + 1;
    }
    vec_sort(runs.rows, runs.count, runs.row_size, by_rank);
    return runs;
}

static void include_rank(struct rank_spread *spread, uint32_t number, double time_s, bool is_first)
{
    if (time_s > spread->max_s || (time_s == spread->max_s && number < spread->max_rank)) {
        spread->max_s = time_s;
        spread->max_rank = number;
    }
    spread->min_s = is_first ? time_s : fmin(spread->min_s, time_s);
    spread->mean_s += time_s;
}

struct rank_spread *rank_spreads_measure(const struct analysis *analysis, const uint32_t *group_by_stack,
                                         uint32_t group_count)
{
    const struct profile *profile = analysis->profile;
    const struct sample *samples = profile->tables[ROW_SAMPLE].rows;
    struct rank_spread *spreads = alloc_zeroed(group_count, sizeof *spreads);
    AUTO(alloc_free) uint64_t *rank_us = alloc_zeroed(group_count, sizeof *rank_us);
    AUTO(alloc_free) uint32_t *ranks = alloc_zeroed(group_count, sizeof *ranks); // that have any
    AUTO(vec_free) VEC(uint32_t) touched = {0};
    AUTO(table_free) struct table runs = find_runs(profile);
    TABLE_EACH (const struct run, run, &runs) {
        for (const struct sample *sample = samples + run->first; sample < samples + run->end; sample++) {
            if (sample->state != STATE_RUNNING || !sample->weight || !analysis_selects(analysis, sample))
                continue;
            uint32_t group = group_by_stack[sample->stack];
            if (group >= group_count)
                continue;
            if (!rank_us[group])
                VEC_PUSH(&touched, group);
            rank_us[group] += sample->weight;
        }
        if (table_index(&runs, run) + 1 < runs.count && run[1].rank == run->rank)
            continue;
        VEC_EACH (group, &touched) {
            include_rank(&spreads[*group], profile_rank(profile, run->rank)->number,
                         (double)rank_us[*group] / 1e6, !ranks[*group]++);
            rank_us[*group] = 0;
        }
        touched.count = 0;
    }
    for (uint32_t group = 0; group < group_count; group++) {
        struct rank_spread *spread = &spreads[group];
        spread->min_s = ranks[group] < analysis->job.rank_count ? 0 : spread->min_s;
        spread->mean_s /= analysis->job.rank_count;
        spread->max_rank = ranks[group] ? spread->max_rank : NAN;
    }
    return spreads;
}
