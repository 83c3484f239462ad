#include "analysis/mpi/rank_times.h"

#include "analysis/mpi/calls.h"
#include "analysis/mpi/stacks.h"
#include "base/clock.h"
#include "channel/mpi_counters.h"
#include "channel/regions.h"
#include "core/alloc.h"

struct thread_time {
    double mpi_us, communication_us, work_us, blocked_us;
    bool calls_mpi;
};

static struct thread_time *measure_threads(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct thread_time *threads = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *threads);
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_SITE);
        if (!tally)
            continue;
        double time_us = mpi_site_us(analysis, id);
        threads[tally->thread].mpi_us += time_us;
        threads[tally->thread].communication_us += tally->key & SITE_STARTS_OR_ENDS_MPI ? 0 : time_us;
        threads[tally->thread].calls_mpi = true;
    }
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        struct thread_time *thread = &threads[sample->thread];
        if (sample->stack && analysis_selects(analysis, sample) &&
            !stack_mpi_function(profile, sample->stack))
            *(sample->state == STATE_RUNNING ? &thread->work_us : &thread->blocked_us) +=
                (double)sample->weight;
    }
    return threads;
}

// By process, when the thread that started MPI ended, or 0 if none did.
static uint64_t *find_mpi_ends(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint64_t *ends_us = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *ends_us);
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        const struct thread_account *thread = &analysis->threads[tally->thread];
        if (tally->kind == TALLY_MPI_SITE && tally->key & SITE_STARTS_OR_ENDS_MPI && thread->is_selected)
            ends_us[profile_thread(profile, tally->thread)->process] = thread->end_us;
    }
    return ends_us;
}

// A forked child may call MPI too, but the rank's time is its parent's.
static int standing_of(const struct profile *profile, const struct thread_time *threads,
                       const uint64_t *ends_us, uint32_t id)
{
    return threads[id].calls_mpi ? 1 + (ends_us[profile_thread(profile, id)->process] != 0) : 0;
}

static void choose_leaders(const struct analysis *analysis, const struct thread_time *threads,
                           const uint64_t *ends_us, struct rank_time *ranks)
{
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_THREAD); id++) {
        const struct thread_time *thread = &threads[id];
        struct rank_time *rank = &ranks[rank_of_thread(analysis->profile, id)];
        if (!analysis->threads[id].is_selected || (!thread->calls_mpi && !analysis->threads[id].is_main))
            continue;
        int lead = standing_of(analysis->profile, threads, ends_us, id) -
                   standing_of(analysis->profile, threads, ends_us, rank->thread);
        if (lead ? lead > 0 : thread->work_us >= threads[rank->thread].work_us)
            rank->thread = id;
        rank->calls_mpi |= thread->calls_mpi;
        rank->mpi_us += thread->mpi_us;
    }
}

// Behind a script that calls a launcher, MPI's ranks are processes of one rank of ours.
static void measure_lives(const struct analysis *analysis, const uint64_t *ends_us, struct rank_time *ranks)
{
    const struct profile *profile = analysis->profile;
    for (uint32_t id = 1; id < profile_count(profile, ROW_PROCESS); id++) {
        const struct process *process = profile_process(profile, id);
        ranks[process->rank].mpi_processes += ends_us[id] != 0;
        ranks[process->rank].life_us += (double)since(process->start_us, ends_us[id]);
    }
    for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++)
        if (ranks[id].mpi_processes < 2)
            ranks[id].life_us = (double)analysis->job.ranks[id].wall_us;
}

static double sum_us(const struct analysis *analysis, uint32_t tally, size_t ended, size_t open)
{
    return ((double)tallies_get(&analysis->tallies, tally, ended) +
            (double)tallies_get(&analysis->tallies, tally, open)) /
           1000;
}

// By rank, the time that its leading thread's figures are of: the run, or its stay in the selected regions.
// What MPI_Pcontrol has hidden could have been computing or not, so it is left out.
static double *measure_spans(const struct analysis *analysis, const struct rank_time *ranks)
{
    const struct profile *profile = analysis->profile;
    const bool *is_selected = analysis->is_selected_region;
    double *spans_us = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *spans_us);
    for (uint32_t id = 1; is_selected[0] && id < profile_count(profile, ROW_RANK); id++)
        spans_us[id] = (double)analysis->job.ranks[id].wall_us;
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        uint32_t rank = rank_of_thread(profile, tally->thread);
        if (tally->kind == TALLY_MPI_PAUSE && is_selected[0])
            spans_us[rank] -= sum_us(analysis, id, PAUSE_TIME, PAUSE_OPEN);
        else if (tally->kind == TALLY_REGION && tally->thread == ranks[rank].thread &&
                 is_selected[tally->region] && !is_selected[profile_region(profile, tally->region)->parent])
            spans_us[rank] += sum_us(analysis, id, REGION_TIME, REGION_OPEN);
    }
    return spans_us;
}

struct rank_time *rank_times_measure(const struct analysis *analysis)
{
    struct rank_time *ranks = alloc_zeroed(profile_count(analysis->profile, ROW_RANK), sizeof *ranks);
    AUTO(alloc_free) struct thread_time *threads = measure_threads(analysis);
    AUTO(alloc_free) uint64_t *ends_us = find_mpi_ends(analysis);
    choose_leaders(analysis, threads, ends_us, ranks);
    measure_lives(analysis, ends_us, ranks);
    AUTO(alloc_free) double *spans_us = measure_spans(analysis, ranks);
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_RANK); id++) {
        struct rank_time *rank = &ranks[id];
        const struct thread_time *leader = &threads[rank->thread];
        rank->communication_us = leader->communication_us;
        rank->compute_us = fmax(0, spans_us[id] - leader->mpi_us);
        rank->work_us = leader->work_us;
        rank->blocked_us = leader->blocked_us;
        // The kernel does not say how much of its figure fell inside MPI.
        rank->starved_us = fmin((double)analysis->threads[rank->thread].starved_us,
                                fmax(0, rank->compute_us - rank->work_us - rank->blocked_us));
    }
    return ranks;
}

static const struct field rank_fields[] = {
    {"rank", FIELD_INTEGER},
    {"host", FIELD_TEXT},
    {"cores", FIELD_TEXT},
    {"wall_s", FIELD_SECONDS, "wall s"},
    {"mpi_s", FIELD_SECONDS, "MPI s"},
    {"mpi_percent", FIELD_PERCENT, "MPI"},
    {"compute_s", FIELD_SECONDS, "computing s"},
    {"work_s", FIELD_SECONDS, "work s"},
    {"blocked_s", FIELD_SECONDS, "blocked s"},
    {"starved_s", FIELD_SECONDS, "starved s"},
    {"peak_bytes", FIELD_BYTES, "peak"},
    {"exit_code", FIELD_INTEGER},
    {"signal", FIELD_INTEGER},
    {0},
};

static void add_rank(const struct analysis *analysis, uint32_t id, const struct rank_time *time,
                     struct sheet *sheet)
{
    const struct rank *rank = profile_rank(analysis->profile, id);
    const struct end *end = analysis->job.ranks[id].end;
    double wall_us = cell_nonzero((double)analysis->job.ranks[id].wall_us).number;
    double if_known = time->calls_mpi ? 1 : NAN;
    double if_led = time->thread && time->mpi_processes < 2 ? 1 : NAN;
    bool was_killed = end && (end->ending == ENDING_SIGNAL || end->ending == ENDING_OUT_OF_MEMORY);
    sheet_add(sheet, (union cell[]){
                         cell_number(rank->number),
                         cell_string(analysis->profile, rank->host),
                         cell_string(analysis->profile, rank->cpu_list),
                         cell_seconds(wall_us),
                         cell_seconds(if_known * time->mpi_us),
                         cell_percent(if_known * time->mpi_us, cell_nonzero(time->life_us).number),
                         cell_seconds(if_led * if_known * time->compute_us),
                         cell_seconds(if_led * time->work_us),
                         cell_seconds(if_led * time->blocked_us),
                         cell_seconds(if_led * time->starved_us),
                         cell_nonzero(end ? 1024 * (double)end->peak_kib : 0),
                         cell_number(end && end->ending == ENDING_EXIT ? (double)end->code : NAN),
                         cell_number(was_killed ? (double)end->code : NAN),
                     });
}

struct numbered {
    uint32_t number, id;
};

static int in_order(const void *first, const void *second)
{
    const struct numbered *a = first, *b = second;
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->id, b->id);
}

struct sheet ranks_sheet(const struct analysis *analysis)
{
    AUTO(alloc_free) struct rank_time *times = rank_times_measure(analysis);
    AUTO(vec_free) VEC(struct numbered) order = {0};
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_RANK); id++)
        VEC_PUSH(&order, (struct numbered){profile_rank(analysis->profile, id)->number, id});
    VEC_SORT(&order, in_order);
    struct sheet sheet = sheet_new(analysis->profile, rank_fields);
    VEC_EACH (rank, &order)
        add_rank(analysis, rank->id, &times[rank->id], &sheet);
    return sheet;
}
