#include "analysis/mpi/leaders.h"

#include "analysis/gpu/collectives.h"
#include "analysis/mpi/calls.h"
#include "analysis/mpi/stacks.h"
#include "base/clock.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"

struct candidate {
    uint64_t work_us;
    int standing; // 1 if it calls MPI, and 2 if its process also started MPI
    bool has_nccl;
};

// By process, when the thread that started MPI ended, or 0 if none did.
static uint64_t *find_mpi_ends(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint64_t *ends_us = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *ends_us);
    TALLIES_EACH (id, &analysis->tallies, TALLY_MPI_SITE) {
        const struct tally *tally = profile_tally(profile, id);
        const struct thread_account *thread = &analysis->threads[tally->thread];
        if (tally->key & SITE_STARTS_OR_ENDS_MPI && thread->is_selected)
            ends_us[profile_thread(profile, tally->thread)->process] = thread->end_us;
    }
    return ends_us;
}

// By thread. A forked child may call MPI too, but the rank's time is its parent's.
static struct candidate *find_candidates(const struct analysis *analysis, const uint64_t *ends_us)
{
    const struct profile *profile = analysis->profile;
    struct candidate *threads = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *threads);
    AUTO(alloc_free) bool *has_nccl = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *has_nccl);
    TALLIES_EACH (id, &analysis->tallies, TALLY_GPU_WORK) {
        const struct tally *tally = profile_tally(profile, id);
        has_nccl[profile_thread(profile, tally->thread)->process] |= tally_is_collective(profile, tally);
    }
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++)
        threads[id].has_nccl = has_nccl[profile_thread(profile, id)->process];
    TALLIES_EACH (id, &analysis->tallies, TALLY_MPI_SITE) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_SITE);
        if (tally)
            threads[tally->thread].standing =
                1 + (ends_us[profile_thread(profile, tally->thread)->process] != 0);
    }
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE])
        if (sample->state == STATE_RUNNING && sample_is_outside_mpi(analysis, sample))
            threads[sample->thread].work_us += sample->weight;
    return threads;
}

struct leader *leaders_find(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct leader *leaders = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *leaders);
    AUTO(alloc_free) uint64_t *ends_us = find_mpi_ends(analysis);
    AUTO(alloc_free) struct candidate *threads = find_candidates(analysis, ends_us);
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++) {
        struct leader *leader = &leaders[rank_of_thread(profile, id)];
        if (!analysis->threads[id].is_selected || (!threads[id].standing && !analysis->threads[id].is_main))
            continue;
        int lead = threads[id].standing - threads[leader->thread].standing
                       ?: threads[id].has_nccl - leader->has_nccl;
        if (lead ? lead > 0 : threads[id].work_us >= threads[leader->thread].work_us)
            leader->thread = id;
        leader->has_nccl = threads[leader->thread].has_nccl;
        leader->mpi_threads += threads[id].standing != 0;
    }
    for (uint32_t id = 1; id < profile_count(profile, ROW_PROCESS); id++)
        leaders[profile_process(profile, id)->rank].mpi_processes += ends_us[id] != 0;
    return leaders;
}

static void add_processes(const struct analysis *analysis, const struct leader *leaders, lifetime_list *lives)
{
    AUTO(alloc_free) uint64_t *ends_us = NULL;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_PROCESS); id++) {
        const struct process *process = profile_process(analysis->profile, id);
        if (!process->rank || leaders[process->rank].mpi_processes < 2)
            continue;
        ends_us = ends_us ?: find_mpi_ends(analysis);
        uint64_t life_us = since(process->start_us, ends_us[id]);
        VEC_PUSH(lives,
                 ((struct lifetime){process->rank, when_until(analysis, process->rank, ends_us[id], life_us),
                                    (double)life_us / 1e6}));
    }
}

lifetime_list lifetimes_find(const struct query *query, const struct leader *leaders)
{
    const struct totals *job = &query->analysis->job;
    lifetime_list lives = {0};
    AUTO(alloc_free) double *read_us = alloc_zeroed(job->rank_count + 1ULL, sizeof *read_us);
    for (uint32_t i = 0; query->is_timed && i < profile_count(query->profile, ROW_READING); i++) {
        const struct reading *reading = table_row(&query->profile->tables[ROW_READING], i);
        read_us[reading->rank] += (double)reading->span_us;
        if (reading->rank && (!leaders || leaders[reading->rank].mpi_processes < 2))
            VEC_PUSH(&lives,
                     ((struct lifetime){reading->rank, query_when(query, reading->rank, reading->time_us),
                                        (double)reading->span_us / 1e6}));
    }
    for (uint32_t id = 1; id <= job->rank_count; id++)
        if (!leaders || leaders[id].mpi_processes < 2)
            VEC_PUSH(&lives, ((struct lifetime){id, query_when(query, id, job->ranks[id].wall_us),
                                                ((double)job->ranks[id].wall_us - read_us[id]) / 1e6}));
    if (leaders)
        add_processes(query->analysis, leaders, &lives);
    return lives;
}
