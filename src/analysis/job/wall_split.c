#include "analysis/job/wall_split.h"

#include "analysis/findings/activity.h"
#include "analysis/mpi/leaders.h"
#include "analysis/place.h"
#include "analysis/query/stretch.h"
#include "channel/gpu.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"

// What a sample's CPU time was for. If the frames of its stack differ, the later name here wins: a read
// inside an MPI call is MPI.
enum cpu_use { USE_OTHER, USE_IO, USE_SPIN, USE_DRIVER, USE_GPU_SYNC, USE_MPI, USE_COUNT };

// What was measured of one rank in one bin.
struct measured {
    double life_us;                      // for which the rank lived
    double cpu_us, starved_us, disk_us;  // summed over its threads, so each may be more than the life
    double mpi_us, gpu_us;               // counted by the probes, for one thread each
    double sync_us;                      // sampled, running or not, in a call that waits for a GPU
    double gpus_busy_us, gpus_traced_us; // summed over its devices
    double sampled_us[USE_COUNT];
};

static struct measured *measured_at(struct measured *all, const struct bins *bins, uint32_t rank,
                                    uint32_t bin)
{
    return &all[(size_t)rank * bins_count(bins) + bin];
}

static enum cpu_use use_of(const struct analysis *analysis, uint32_t function)
{
    if (profile_function(analysis->profile, function)->flags & FUNCTION_MPI)
        return USE_MPI;
    enum code_kind kind = function_kind(analysis, function);
    if (kind == CODE_GPU_SYNC || kind == CODE_FILE_CALL)
        return kind == CODE_GPU_SYNC ? USE_GPU_SYNC : USE_IO;
    if (profile_function(analysis->profile, function)->flags & FUNCTION_SPINNING)
        return USE_SPIN;
    return function_library(analysis, function) == LIBRARY_GPU_DRIVER ? USE_DRIVER : USE_OTHER;
}

static uint8_t *uses_by_stack(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(activities_free) struct activities *activities = activities_measure(analysis);
    AUTO(alloc_free) uint8_t *by_function = alloc_zeroed(profile_count(profile, ROW_FUNCTION), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        by_function[id] = use_of(analysis, id);
    uint8_t *uses = alloc_zeroed(profile_count(profile, ROW_STACK), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        uses[id] =
            MAX(uses[profile_stack(profile, id)->parent], by_function[stack_tip(profile, id)->function]);
        if (!uses[id] && activities->stacks[id].kind == ACTIVITY_TRANSFER)
            uses[id] = USE_IO;
    }
    return uses;
}

static void add_samples(const struct bins *bins, struct measured *all)
{
    const struct profile *profile = bins->analysis->profile;
    AUTO(alloc_free) uint8_t *uses = uses_by_stack(bins->analysis);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (sample->event)
            continue;
        uint32_t rank = rank_of_thread(profile, sample->thread);
        struct measured *measured = measured_at(all, bins, rank, bin_of_row(bins, rank, sample->time_us));
        measured->sync_us += uses[sample->stack] == USE_GPU_SYNC ? (double)sample->weight : 0;
        if (sample->state == STATE_RUNNING)
            measured->sampled_us[uses[sample->stack]] += (double)sample->weight;
        else if (sample->state == STATE_DISK && uses[sample->stack] != USE_MPI)
            measured->disk_us += (double)sample->weight;
    }
}

static void add_readings(const struct bins *bins, struct measured *all)
{
    const struct analysis *analysis = bins->analysis;
    for (uint32_t rank = 1; rank <= analysis->job.rank_count; rank++) {
        struct when life = when_between(analysis, rank, 0, (double)analysis->job.ranks[rank].wall_us);
        for (struct overlap part = overlaps_of(bins, life); overlap_next(&part);)
            measured_at(all, bins, rank, part.bin)->life_us = part.time_us;
    }
    TABLE_EACH (const struct reading, reading, &analysis->profile->tables[ROW_READING]) {
        struct when when = when_until(analysis, reading->rank, reading->time_us, reading->span_us);
        for (struct overlap part = overlaps_of(bins, when); overlap_next(&part);)
            measured_at(all, bins, reading->rank, part.bin)->cpu_us +=
                part.fraction * ((double)reading->user_us + (double)reading->system_us);
    }
}

static void add_gpu_work(const struct bins *bins, struct measured *all)
{
    TABLE_EACH (const struct gpu_busy, busy, &bins->analysis->profile->tables[ROW_GPU_BUSY]) {
        struct when when = when_until(bins->analysis, busy->rank, busy->time_us, busy->span_us);
        for (struct overlap part = overlaps_of(bins, when); overlap_next(&part);) {
            struct measured *measured = measured_at(all, bins, busy->rank, part.bin);
            measured->gpus_busy_us += (double)busy->busy_ns / 1000 * part.fraction;
            measured->gpus_traced_us += part.time_us;
        }
    }
}

// A thread's row tells of the time since its row before.
static void add_starving(const struct bins *bins, struct measured *all)
{
    const struct profile *profile = bins->analysis->profile;
    AUTO(alloc_free)
    uint64_t *reached_us = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *reached_us);
    TABLE_EACH (const struct thread_use, use, &profile->tables[ROW_THREAD_USE]) {
        uint32_t rank = rank_of_thread(profile, use->thread);
        uint64_t start_us = MAX(reached_us[use->thread], profile_thread(profile, use->thread)->start_us);
        struct when when = when_between(bins->analysis, rank, (double)start_us, (double)use->time_us);
        for (struct overlap part = overlaps_of(bins, when); overlap_next(&part);)
            measured_at(all, bins, rank, part.bin)->starved_us += (double)use->starved_us * part.fraction;
        reached_us[use->thread] = MAX(start_us, use->time_us);
    }
}

static bool waits_for_gpu(const struct tally *tally)
{
    return tally->kind == TALLY_GPU_CALL && (tally->key == CALL_COPY || tally->key == CALL_WAIT);
}

// A launch that found the device's queue full waited for the GPU too. Its tally does not tell which thread
// that was, so it always counts.
static bool is_held_launch(const struct tally *tally)
{
    return tally->kind == TALLY_GPU_CALL && tally->key == CALL_HELD;
}

// By rank, the thread that waits longest for GPUs.
static uint32_t *find_gpu_waiters(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint32_t *waiters = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *waiters);
    AUTO(alloc_free)
    uint64_t *waited_ns = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *waited_ns);
    TALLIES_EACH (id, &analysis->tallies, TALLY_GPU_CALL) {
        const struct tally *tally = profile_tally(profile, id);
        if (!waits_for_gpu(tally))
            continue;
        uint32_t *waiter = &waiters[rank_of_thread(profile, tally->thread)];
        waited_ns[tally->thread] += tallies_get(&analysis->tallies, id, CALL_TIME);
        *waiter = waited_ns[tally->thread] > waited_ns[*waiter] ? tally->thread : *waiter;
    }
    return waiters;
}

static void add_calls(const struct bins *bins, struct measured *all)
{
    const struct profile *profile = bins->analysis->profile;
    AUTO(alloc_free) struct leader *leaders = leaders_find(bins->analysis);
    AUTO(alloc_free) uint32_t *waiters = find_gpu_waiters(bins->analysis);
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        uint32_t rank = rank_of_thread(profile, tally->thread);
        bool is_mpi = tally->kind == TALLY_MPI_SITE && tally->thread == leaders[rank].thread;
        bool is_gpu = is_held_launch(tally) || (waits_for_gpu(tally) && tally->thread == waiters[rank]);
        for (size_t counter = 0; (is_mpi || is_gpu) && counter < SITE_COUNTERS; counter++) {
            if (is_mpi ? !site_counter_is_time(counter) : counter != CALL_TIME)
                continue;
            for (struct growth growth = growth_of(bins->analysis, id, counter, true); growth_next(&growth);)
                for (struct overlap part = overlaps_of(bins, growth.when); overlap_next(&part);) {
                    struct measured *measured = measured_at(all, bins, rank, part.bin);
                    *(is_mpi ? &measured->mpi_us : &measured->gpu_us) +=
                        part.fraction * growth_change(&growth) / 1000;
                }
        }
    }
}

// Takes what it can of `wanted_us` out of `*left_us`.
static double take(double *left_us, double wanted_us)
{
    double taken_us = fmin(*left_us, fmax(0, wanted_us));
    *left_us -= taken_us;
    return taken_us;
}

// A call may be counted or sampled only when it ends, so a bin can hold more of it than fits: a wait of 250
// ms may all be in one bin of 100 ms. So this goes from the last bin to the first, and `mpi_us`, `gpu_us` and
// `io_us` carry what did not fit to the bin before. That wait fills its own bin, the one before, and half of
// a third.
static void divide_life(const struct measured *bins, uint32_t count, struct wall_split *divided)
{
    double mpi_us = 0, gpu_us = 0, io_us = 0;
    // With no probe, as after an attach, only samples tell of MPI.
    bool is_counted = false, has_mpi_counts = false;
    for (uint32_t i = 0; i < count; i++)
        has_mpi_counts |= bins[i].mpi_us > 0;
    while (count--) {
        const struct measured *bin = &bins[count];
        const double *sampled_us = bin->sampled_us;
        double left_us = bin->life_us, *us = divided[count].us;
        mpi_us += has_mpi_counts ? bin->mpi_us : fmin(sampled_us[USE_MPI], left_us);
        mpi_us -= us[WALL_MPI] = take(&left_us, mpi_us);
        // After the last call that the probe counted, only samples tell of a wait for a GPU: it never ended,
        // or nothing was traced.
        is_counted |= bin->gpu_us > 0;
        gpu_us += is_counted ? bin->gpu_us : fmin(bin->sync_us, left_us);
        gpu_us -= us[WALL_GPU_WAIT] = take(&left_us, gpu_us);

        // MPI and the GPU's driver spin while they wait, and that time is handed out already. The kernel's
        // CPU time is exact, so the samples only say which share of it was spinning. The driver also does
        // real work, so no more of its time is spinning than the wait that was just given.
        double spin_us = sampled_us[USE_MPI] + sampled_us[USE_SPIN] +
                         fmin(sampled_us[USE_DRIVER] + sampled_us[USE_GPU_SYNC], us[WALL_GPU_WAIT]);
        double all_us = 0;
        for (int use = 0; use < USE_COUNT; use++)
            all_us += sampled_us[use];
        double work_us = bin->cpu_us * (1 - spin_us / fmax(1, all_us));
        double busy_us = take(&left_us, work_us);
        // Several threads' work may not fit into the bin, so I/O gets the share of `busy_us` that it has of
        // all.
        io_us += sampled_us[USE_IO];
        double moving_us = work_us > 0 ? busy_us * take(&io_us, work_us) / work_us : 0;
        us[WALL_COMPUTING] = busy_us - moving_us;
        us[WALL_IO] = moving_us + take(&left_us, bin->disk_us);
        // A spinning thread also waits for a core, and delays nothing. So only the share that is work counts.
        us[WALL_STARVED] = take(&left_us, bin->starved_us * work_us / fmax(1, bin->cpu_us));
        // A framework such as JAX waits for its GPUs on a lock, in no call of the driver. If they idled for
        // 20 ms of the bin and 50 ms are left, they worked for at least 30 ms of those, and the rank waited
        // for them.
        double gpu_share = bin->gpus_busy_us / fmax(1, fmax(bin->gpus_traced_us, bin->life_us));
        us[WALL_GPU_WAIT] += take(&left_us, left_us - (1 - gpu_share) * bin->life_us);
        us[WALL_WAITING] = left_us;
    }
}

struct wall_split *wall_splits_measure(const struct bins *bins)
{
    size_t count = bins_count(bins), size = count * profile_count(bins->analysis->profile, ROW_RANK);
    AUTO(alloc_free) struct measured *measured = alloc_zeroed(size, sizeof *measured);
    add_readings(bins, measured);
    add_samples(bins, measured);
    add_starving(bins, measured);
    add_gpu_work(bins, measured);
    add_calls(bins, measured);
    struct wall_split *splits = alloc_zeroed(size, sizeof *splits);
    for (size_t first = count; first < size; first += count)
        divide_life(measured + first, bins_count(bins), splits + first);
    return splits;
}

struct wall_times wall_times_measure(const struct analysis *analysis)
{
    const struct stretch *stretch = &analysis->stretch;
    AUTO(alloc_free) struct wall_split *splits = wall_splits_measure(&analysis->slices);
    size_t count = bins_count(&analysis->slices);
    struct wall_times times = {0};
    double whole_us = 0;
    for (size_t at = count; at < count * profile_count(analysis->profile, ROW_RANK); at++) {
        if (stretch->is_part && (at % count < stretch->first || at % count >= stretch->end))
            continue;
        for (int use = 0; use < WALL_USES; use++) {
            times.seconds[use] += splits[at].us[use];
            whole_us += splits[at].us[use];
        }
    }
    for (int use = 0; use < WALL_USES; use++)
        times.seconds[use] *= whole_us > 0 ? analysis->job.wall_us / 1e6 / whole_us : NAN;
    return times;
}

static struct sheet build(const struct analysis *analysis)
{
    static const struct field fields[] = {[WALL_COMPUTING] = {"computing_s", FIELD_SECONDS},
                                          [WALL_MPI] = {"mpi_s", FIELD_SECONDS},
                                          [WALL_GPU_WAIT] = {"gpu_s", FIELD_SECONDS},
                                          [WALL_IO] = {"io_s", FIELD_SECONDS},
                                          [WALL_STARVED] = {"no_core_s", FIELD_SECONDS},
                                          [WALL_WAITING] = {"waiting_s", FIELD_SECONDS},
                                          [WALL_USES] = {0}};
    struct wall_times times = wall_times_measure(analysis);
    return sheet_of_row(NULL, fields, &times, sizeof times);
}

const struct table_spec wall_table = {"wall", .build = build, .is_single = true};
