#include "analysis/job/totals.h"

#include "core/alloc.h"
#include "profile/rank_list.h"

#include <signal.h>

void usage_add(struct usage *sum, const struct usage *more, double part)
{
    sum->user_us += part * more->user_us;
    sum->system_us += part * more->system_us;
    sum->read_bytes += part * more->read_bytes;
    sum->written_bytes += part * more->written_bytes;
    sum->disk_read_bytes += part * more->disk_read_bytes;
    sum->disk_written_bytes += part * more->disk_written_bytes;
    sum->minor_faults += part * more->minor_faults;
    sum->major_faults += part * more->major_faults;
    sum->switches += part * more->switches;
    sum->io_calls += part * more->io_calls;
}

struct usage usage_of_reading(const struct reading *reading)
{
    return (struct usage){(double)reading->user_us,         (double)reading->system_us,
                          (double)reading->read_bytes,      (double)reading->written_bytes,
                          (double)reading->disk_read_bytes, (double)reading->disk_written_bytes,
                          (double)reading->minor_faults,    (double)reading->major_faults,
                          (double)reading->switches,        (double)reading->io_calls};
}

static struct usage usage_at_end(const struct end *end)
{
    return (struct usage){(double)end->user_us,
                          (double)end->system_us,
                          (double)end->read_bytes,
                          (double)end->written_bytes,
                          (double)end->disk_read_bytes,
                          (double)end->disk_written_bytes,
                          (double)end->minor_faults,
                          (double)end->major_faults,
                          (double)(end->voluntary_switches + end->involuntary_switches),
                          (double)end->io_calls};
}

static void add_up_usage(struct totals *job, const struct profile *profile)
{
    TABLE_EACH (const struct end, end, &profile->tables[ROW_END]) {
        struct usage whole = usage_at_end(end);
        usage_add(&job->usage, &whole, 1);
        job->ranks[end->rank].end = end;
        job->ranks[end->rank].wall_us = end->wall_us;
        job->peak_bytes = fmax(job->peak_bytes, end->peak_kib ? 1024 * (double)end->peak_kib : NAN);
        job->left_running += end->left_running;
    }
    TABLE_EACH (const struct reading, reading, &profile->tables[ROW_READING]) {
        struct rank_span *rank = &job->ranks[reading->rank];
        if (rank->end)
            continue;
        struct usage more = usage_of_reading(reading);
        usage_add(&job->usage, &more, 1);
        rank->wall_us = MAX(rank->wall_us, reading->time_us);
    }
    if (!profile_count(profile, ROW_END) && !profile_count(profile, ROW_READING))
        job->usage = (struct usage){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
}

static void align_ranks(struct totals *job, const struct profile *profile)
{
    uint64_t start_us = UINT64_MAX;
    for (uint32_t id = 1; id <= job->rank_count; id++) {
        const struct rank *rank = profile_rank(profile, id);
        start_us = MIN(start_us, rank->start_epoch_us);
        if (id == 1 || rank->number < job->first_rank->number)
            job->first_rank = rank;
    }
    for (uint32_t id = 1; id <= job->rank_count; id++) {
        struct rank_span *span = &job->ranks[id];
        span->offset_us = profile_rank(profile, id)->start_epoch_us - start_us;
        job->rank_wall_us += (double)span->wall_us;
        if (span->wall_us)
            job->wall_us = fmax(job->wall_us, (double)span->offset_us + (double)span->wall_us);
    }
}

static enum fate fate_of(const struct end *end)
{
    static const enum fate fates[] = {[ENDING_EXIT] = FATE_EXIT,
                                      [ENDING_SIGNAL] = FATE_SIGNAL,
                                      [ENDING_OUT_OF_MEMORY] = FATE_OUT_OF_MEMORY,
                                      [ENDING_UNWITNESSED] = FATE_VANISHED,
                                      [ENDING_DETACHED] = FATE_RUNNING};
    return end && end->ending < COUNT_OF(fates) ? fates[end->ending] : FATE_VANISHED;
}

const char *fate_name(enum fate fate)
{
    static const char *const names[] = {
        [FATE_EXIT] = "exit",       [FATE_VANISHED] = "without_notice",     [FATE_SIGNAL] = "signal",
        [FATE_RUNNING] = "running", [FATE_OUT_OF_MEMORY] = "out_of_memory",
    };
    return names[fate];
}

// The signals with which a launcher, a scheduler or the user ends all the ranks.
static bool was_told_to_end(const struct end *end)
{
    return end->ending == ENDING_SIGNAL &&
           (end->code == SIGTERM || end->code == SIGINT || end->code == SIGHUP);
}

// A rank that crashed may still be writing its core file when the others end.
static uint32_t find_first_failed(const struct totals *job, const struct profile *profile)
{
    uint64_t first_us = UINT64_MAX;
    uint32_t first = 0;
    for (uint32_t id = 1; id <= job->rank_count; id++) {
        const struct rank_span *span = &job->ranks[id];
        if (span->end && span->end->code && span->offset_us + span->wall_us < first_us) {
            first_us = span->offset_us + span->wall_us;
            first = id;
        }
    }
    uint32_t crashed = 0;
    TABLE_EACH (const struct crash, crash, &profile->tables[ROW_CRASH]) {
        uint32_t id = rank_of_thread(profile, crash->thread);
        const struct rank_span *span = &job->ranks[id];
        if (id && (!span->end || span->end->code) && span->offset_us + crash->time_us <= first_us) {
            first_us = span->offset_us + crash->time_us;
            crashed = id;
        }
    }
    if (crashed || !first)
        return crashed;
    const struct end *end = job->ranks[first].end;
    bool is_killed = end->ending == ENDING_SIGNAL && end->code == SIGKILL, is_alone = false;
    for (uint32_t id = 1; id <= job->rank_count; id++)
        is_alone |= job->ranks[id].end ? job->ranks[id].end->code != end->code : !is_killed;
    return is_alone && !was_told_to_end(end) ? first : 0;
}

static void find_fate(struct totals *job, const struct profile *profile)
{
    job->fate = job->rank_count ? FATE_EXIT : FATE_VANISHED;
    job->is_complete = job->rank_count && !profile->problems.count;
    for (uint32_t id = 1; id <= job->rank_count; id++) {
        const struct end *end = job->ranks[id].end;
        enum fate fate = fate_of(end);
        job->is_complete &= fate != FATE_VANISHED;
        if (fate > job->fate || (fate == job->fate && !job->code)) {
            job->fate = fate;
            job->code = end ? end->code : 0;
        }
    }
    job->first_failed = find_first_failed(job, profile);
    const struct end *first = job->ranks[job->first_failed].end;
    if (first && fate_of(first) == job->fate)
        job->code = first->code;
    for (size_t i = 0; i < profile->live_ranks.count; i++)
        if (!job->ranks[profile->live_ranks.items[i]].end)
            job->fate = FATE_RUNNING;
}

struct host_cores {
    uint64_t host;
    double limit_percent;
    struct rank_list cores; // those of all its ranks
};

// Masks that differ may still overlap.
static double take_limit_percent(struct host_cores *host)
{
    rank_list_order(&host->cores);
    double all_percent = 0;
    VEC_EACH (range, &host->cores.ranges)
        all_percent += 100 * (1.0 + range->last - range->first);
    rank_list_free(&host->cores);
    return all_percent > 0 ? fmin(all_percent, host->limit_percent) : host->limit_percent;
}

// Ranks on one host share its memory, and those with one affinity mask share those cores.
static void add_up_limits(struct totals *job, const struct profile *profile)
{
    AUTO(table_free) struct table hosts = TABLE_OF(struct host_cores, limit_percent);
    AUTO(table_free) struct table masks = SET_OF(uint32_t[2]);
    for (uint32_t id = 1; id <= job->rank_count; id++) {
        const struct rank *rank = profile_rank(profile, id);
        bool is_new;
        struct host_cores *host = table_upsert(&hosts, &(uint64_t){rank->host}, &is_new);
        job->memory_limit_bytes += is_new ? 1024 * (double)rank->memory_limit_kib : 0;
        if (!table_insert(&masks, (uint32_t[]){rank->host, rank->cpu_list}))
            continue;
        host->limit_percent += rank->cpu_limit_percent;
        AUTO(error_free)
        struct error *err = rank_list_parse(&host->cores, profile_string(profile, rank->cpu_list));
    }
    for (uint32_t i = 0; i < hosts.count; i++)
        job->cpu_limit_percent += take_limit_percent(table_row(&hosts, i));
    job->memory_limit_bytes = cell_nonzero(job->memory_limit_bytes).number;
    job->cpu_limit_percent = cell_nonzero(job->cpu_limit_percent).number;
    job->machine_memory_bytes = cell_nonzero(1024 * (double)job->first_rank->machine_memory_kib).number;
}

struct totals totals_measure(const struct profile *profile)
{
    struct totals job = {
        .first_rank = profile_rank(profile, 0),
        .ranks = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *job.ranks),
        .rank_count = profile_count(profile, ROW_RANK) - 1,
        .wall_us = NAN,
        .peak_bytes = NAN,
    };
    add_up_usage(&job, profile);
    align_ranks(&job, profile);
    find_fate(&job, profile);
    add_up_limits(&job, profile);
    return job;
}

void totals_free(struct totals *job)
{
    alloc_free(&job->ranks);
}
