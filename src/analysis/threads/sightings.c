#include "analysis/threads/sightings.h"

#include "analysis/mpi/stacks.h"
#include "core/alloc.h"

// Work is scattered over many stacks, and a wait is not, so the kind is chosen before the stack.
enum pastime { WORKING, WAITING, IN_MPI, PASTIMES };

struct stay {
    uint32_t step, thread;
    double time_us[PASTIMES];
    const struct sample *heaviest[PASTIMES];
};

// By slice, the step that it ends plus 1, or 0.
static uint32_t *find_last_slices(const struct query *query)
{
    const struct bins *slices = &query->analysis->slices;
    uint32_t *steps = alloc_zeroed(bins_count(slices), sizeof *steps);
    if (!query->steps)
        steps[query->analysis->stretch.end - 1] = 1;
    for (uint32_t step = 1; query->steps && step <= bins_count(query->steps); step++) {
        double inside_us = nextafter(query->steps->edges_us.items[step], 0);
        steps[bin_at(slices, inside_us)] = step;
    }
    return steps;
}

static struct table find_stays(const struct query *query)
{
    const struct analysis *analysis = query->analysis;
    AUTO(alloc_free) uint32_t *steps = find_last_slices(query);
    struct table stays = TABLE_OF(struct stay, time_us);
    struct stay *stay = NULL;
    TABLE_EACH (const struct sample, sample, &query->profile->tables[ROW_SAMPLE]) {
        uint32_t step = steps[bin_of_thread_row(&analysis->slices, sample->thread, sample->time_us)];
        if (!step-- || !analysis_selects(analysis, sample))
            continue;
        if (!stay || stay->step != step || stay->thread != sample->thread)
            stay = table_upsert(&stays, (uint32_t[]){step, sample->thread}, NULL);
        enum pastime pastime = stack_mpi_function(query->profile, sample->stack) ? IN_MPI
                               : sample->state == STATE_RUNNING                  ? WORKING
                                                                                 : WAITING;
        stay->time_us[pastime] += (double)sample->weight;
        if (!stay->heaviest[pastime] || sample->weight > stay->heaviest[pastime]->weight)
            stay->heaviest[pastime] = sample;
    }
    return stays;
}

sighting_list sightings_find(const struct query *query)
{
    AUTO(table_free) struct table stays = find_stays(query);
    sighting_list sightings = {0};
    TABLE_EACH (const struct stay, stay, &stays) {
        enum pastime most = WORKING;
        for (enum pastime pastime = 0; pastime < PASTIMES; pastime++)
            most = !stay->heaviest[most] || stay->time_us[pastime] > stay->time_us[most] ? pastime : most;
        const struct sample *sample = stay->heaviest[most];
        VEC_PUSH(&sightings,
                 ((struct sighting){stay->step, stay->thread, sample->stack, sample->state, NAN}));
    }
    return sightings;
}
