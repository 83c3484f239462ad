// The whole job, as the kernel accounted for it. No choice of threads or regions narrows these figures.
#pragma once

#include "analysis/sheet.h"

// From the best to the worst: a job has the fate of its worst rank.
enum fate { FATE_EXIT, FATE_VANISHED, FATE_SIGNAL, FATE_OUT_OF_MEMORY, FATE_RUNNING };

struct rank_span {
    uint64_t offset_us; // from the first rank's start to this one's
    uint64_t wall_us;
    const struct end *end; // or null
};

// NaN where unknown, here and below.
struct usage {
    double user_us, system_us;
    double read_bytes, written_bytes, disk_read_bytes, disk_written_bytes;
    double minor_faults, major_faults, switches, io_calls;
};

struct totals {
    const struct rank *first_rank;
    struct rank_span *ranks; // by id
    uint32_t rank_count;
    enum fate fate;
    uint32_t code;         // the exit status or the signal
    uint32_t first_failed; // the id of the rank that failed before the others, and by itself; or 0
    bool is_complete;
    double wall_us;
    double rank_wall_us; // summed over the ranks
    struct usage usage;
    double peak_bytes; // of the largest process
    double cpu_limit_percent, memory_limit_bytes, machine_memory_bytes;
    double left_running;
};

struct totals totals_measure(const struct profile *profile);
void totals_free(struct totals *job);

// As in JSON.
const char *fate_name(enum fate fate);

// What Slurm gave it on its first host. All zeros outside Slurm.
static inline struct allocation allocation_of_job(const struct profile *profile)
{
    const struct allocation *first = profile->tables[ROW_ALLOCATION].rows;
    return profile_count(profile, ROW_ALLOCATION) ? *first : (struct allocation){0};
}

// Each is NaN if the job ended otherwise.
static inline double totals_exit_code(const struct totals *job)
{
    return job->fate == FATE_EXIT ? (double)job->code : NAN;
}

static inline double totals_signal(const struct totals *job)
{
    return job->fate == FATE_SIGNAL || job->fate == FATE_OUT_OF_MEMORY ? (double)job->code : NAN;
}

static inline bool totals_succeeded(const struct totals *job)
{
    return job->fate == FATE_EXIT && !job->code;
}

// A shell or `timeout` passes a kill on as an exit status of 124 or more.
static inline bool totals_was_cut_short(const struct totals *job)
{
    return job->fate == FATE_EXIT ? job->code >= 124 : job->fate != FATE_RUNNING;
}

struct usage usage_of_reading(const struct reading *reading);
void usage_add(struct usage *sum, const struct usage *more, double part);
