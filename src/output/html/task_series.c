// The series of threads, processes and ranks.
#include "analysis/mpi/rank_times.h"
#include "analysis/mpi/stacks.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"
#include "output/html/fillers.h"
#include "output/html/growth.h"

void fill_threads(const struct filling *filling)
{
    enum { RUNNING, WAITING, STARVED, LIFE };
    const struct analysis *analysis = filling->analysis;
    const struct profile *profile = analysis->profile;
    struct series *series = filling->series;
    series_measure(series, (struct measure[]){{"running_s", FIELD_SECONDS},
                                              {"waiting_s", FIELD_SECONDS},
                                              {"starved_s", FIELD_SECONDS},
                                              {"life_s", FIELD_SECONDS},
                                              {0}});
    AUTO(alloc_free) uint32_t *rows = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *rows);
    for (uint32_t id = 0; id < profile_count(profile, ROW_THREAD); id++) {
        const struct thread *thread = profile_thread(profile, id);
        uint32_t rank = rank_of_thread(profile, id);
        double start_us = (double)thread->start_us,
               end_us = fmax(start_us, (double)analysis->threads[id].end_us);
        rows[id] =
            row_index_find(filling->rows, (union cell[]){cell_number(profile_rank(profile, rank)->number),
                                                         cell_nonzero(thread->tid), cell_seconds(start_us)});
        double offset_us = (double)analysis->job.ranks[rank].offset_us;
        series_spread(series, offset_us + start_us, offset_us + end_us, rows[id], LIFE,
                      (end_us - start_us) / 1e6);
    }
    TABLE_EACH (const struct thread_use, use, &profile->tables[ROW_THREAD_USE]) {
        uint32_t bin = bin_of_thread_row(series->bins, use->thread, use->time_us);
        series_add(series, bin, rows[use->thread], RUNNING, (double)use->running_us / 1e6);
        series_add(series, bin, rows[use->thread], STARVED, (double)use->starved_us / 1e6);
    }
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE])
        if (sample->state != STATE_RUNNING && analysis_selects(analysis, sample))
            series_add(series, bin_of_thread_row(series->bins, sample->thread, sample->time_us),
                       rows[sample->thread], WAITING, (double)sample->weight / 1e6);
}

void fill_processes(const struct filling *filling)
{
    enum { CPU, LIFE }; // the second keeps an idle process in the table
    const struct analysis *analysis = filling->analysis;
    const struct profile *profile = analysis->profile;
    struct series *series = filling->series;
    series_measure(series, (struct measure[]){{"cpu_s", FIELD_SECONDS}, {"lives", FIELD_FLAG, true}, {0}});
    struct progress {
        uint32_t row;
        double cpu_us;
    };
    AUTO(alloc_free) struct progress *all = alloc_zeroed(profile_count(profile, ROW_PROCESS), sizeof *all);
    for (uint32_t id = 0; id < profile_count(profile, ROW_PROCESS); id++) {
        const struct process *process = profile_process(profile, id);
        const struct process_use *last = analysis->processes[id].use;
        const struct rank_span *rank = &analysis->job.ranks[process->rank];
        all[id].row = row_index_find(filling->rows,
                                     (union cell[]){cell_number(profile_rank(profile, process->rank)->number),
                                                    cell_nonzero(process->pid),
                                                    cell_seconds((double)process->start_us)});
        double end_us = (double)(last && last->ended ? last->time_us : rank->wall_us);
        for (struct overlap part =
                 overlaps_of(series->bins, (double)rank->offset_us + (double)process->start_us,
                             (double)rank->offset_us + end_us);
             overlap_next(&part);)
            series_add(series, part.bin, all[id].row, LIFE, 1);
    }
    TABLE_EACH (const struct process_use, use, &profile->tables[ROW_PROCESS_USE]) {
        struct progress *progress = &all[use->process];
        series_add(series,
                   bin_of_row(series->bins, profile_process(profile, use->process)->rank, use->time_us),
                   progress->row, CPU, ((double)use->cpu_us - progress->cpu_us) / 1e6);
        progress->cpu_us = (double)use->cpu_us;
    }
}

// As in struct rank_time. The page limits the starved time, as that does.
enum rank_measure { WALL, MPI, COMPUTE, WORK, BLOCKED, STARVED, PEAK };

static void add_rank_calls(struct series *series, const struct rank_time *times, const uint32_t *rows)
{
    const struct profile *profile = series->bins->analysis->profile;
    uint32_t kinds = KIND_BIT(TALLY_MPI_SITE) | KIND_BIT(TALLY_MPI_PAUSE);
    for (AUTO(growth_free) struct growth growth = growth_of(series, kinds); growth_next(&growth);) {
        const struct tally *tally = profile_tally(profile, growth.tally);
        uint32_t rank = rank_of_thread(profile, tally->thread);
        bool is_call = tally->kind == TALLY_MPI_SITE;
        if (is_call && !site_counter_is_time(growth.counter))
            continue;
        if (is_call)
            series_add(series, growth.bin, rows[rank], MPI, growth.amount / 1e9);
        if (!is_call || tally->thread == times[rank].thread)
            series_add(series, growth.bin, rows[rank], COMPUTE, -growth.amount / 1e9);
    }
}

static void add_leaders(struct series *series, const struct rank_time *times, const uint32_t *rows)
{
    const struct profile *profile = series->bins->analysis->profile;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        uint32_t rank = rank_of_thread(profile, sample->thread);
        if (sample->thread == times[rank].thread && sample->stack && !sample->event &&
            !stack_mpi_function(profile, sample->stack))
            series_add(series, bin_of_row(series->bins, rank, sample->time_us), rows[rank],
                       sample->state == STATE_RUNNING ? WORK : BLOCKED, (double)sample->weight / 1e6);
    }
    TABLE_EACH (const struct thread_use, use, &profile->tables[ROW_THREAD_USE]) {
        uint32_t rank = rank_of_thread(profile, use->thread);
        if (use->thread == times[rank].thread)
            series_add(series, bin_of_row(series->bins, rank, use->time_us), rows[rank], STARVED,
                       (double)use->starved_us / 1e6);
    }
}

// A rank's wall time is that of its own slices, so that its other times fit into it.
void fill_ranks(const struct filling *filling)
{
    const struct profile *profile = filling->analysis->profile;
    struct series *series = filling->series;
    series_measure(series, (struct measure[]){{"wall_s", FIELD_SECONDS},
                                              {"mpi_s", FIELD_SECONDS},
                                              {"compute_s", FIELD_SECONDS},
                                              {"work_s", FIELD_SECONDS},
                                              {"blocked_s", FIELD_SECONDS},
                                              {"starved_s", FIELD_SECONDS},
                                              {"peak_bytes", FIELD_BYTES, true},
                                              {0}});
    VEC_PUSH(&series->quotients, (struct quotient){"mpi_percent", "mpi_s", "wall_s", 100});
    AUTO(alloc_free) struct rank_time *times = rank_times_measure(filling->analysis);
    AUTO(alloc_free) uint32_t *rows = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *rows);
    for (uint32_t id = 0; id < profile_count(profile, ROW_RANK); id++) {
        rows[id] =
            id ? row_index_find(filling->rows, (union cell[]){cell_number(profile_rank(profile, id)->number)})
               : NO_ROW;
        series->quotients.count *= times[id].mpi_processes < 2;
    }
    TABLE_EACH (const struct reading, reading, &profile->tables[ROW_READING]) {
        uint32_t bin = bin_of_row(series->bins, reading->rank, reading->time_us), row = rows[reading->rank];
        series_add(series, bin, row, WALL, (double)reading->span_us / 1e6);
        series_add(series, bin, row, COMPUTE, (double)reading->span_us / 1e6);
        series_add(series, bin, row, PEAK, cell_nonzero(1024 * (double)reading->memory_max_kib).number);
    }
    add_rank_calls(series, times, rows);
    add_leaders(series, times, rows);
}
