// What a set keeps of each of its runs.
#pragma once

#include "analysis/place.h"
#include "analysis/runs/marks.h"

#include <pthread.h>

enum run_cause {
    WHY_NONE,

    // Why a run failed.
    WHY_OUT_OF_MEMORY,
    WHY_REFUSAL,
    WHY_TIME_LIMIT,
    WHY_CRASH,
    WHY_SIGNAL,
    WHY_VANISHED,
    WHY_EXIT,

    // Why one that succeeded stands out.
    WHY_INPUT,
    WHY_WORK,
    WHY_WORK_OR_HOST,
    WHY_WAITING,
    WHY_MEMORY,
    WHY_SLOW_HOST,
    WHY_CROWDED_HOST,
    WHY_EARLY,

    // Why one is left out.
    WHY_RUNNING,
    WHY_DAMAGED,
    WHY_ONE_RANK,
    WHY_UNRELATED,
    WHY_RAN_AGAIN,
    RUN_CAUSES
};

static inline bool cause_is_failure(enum run_cause cause)
{
    return cause > WHY_NONE && cause < WHY_INPUT;
}

static inline bool cause_is_host(enum run_cause cause)
{
    return cause == WHY_SLOW_HOST || cause == WHY_CROWDED_HOST;
}

static inline bool cause_leaves_out(enum run_cause cause)
{
    return cause >= WHY_RUNNING;
}

enum measured { RUN_WALL, RUN_CPU, RUN_BUSY, RUN_STARVED, RUN_PEAK, RUN_READ, RUN_WRITTEN, RUN_FIGURES };

struct run_row {
    const char *profile, *host, *cpu_model, *ending;
    union cell command;
    double slurm_job, task, exit_code, signal, ranks, start_epoch_s;
    double figures[RUN_FIGURES];
    const char *cause_id, *reason;
    struct place place; // of the cause

    enum run_cause cause;
    uint64_t marks[RUN_MARKS];
    struct allocation asked;
    double needed_cores;                   // by each rank, as from cores_to_ask_for
    double reserved_cores, reserved_bytes; // by all; NaN if unknown
    double node_bytes;                     // the peak on the fullest node
    double node_ranks;                     // the most on one node
    double wanted_bytes;       // the most that it was known to want there, if it failed for that; or 0
    double job_s;              // with the time for which its task had run before it
    bool needs_more;           // time or memory, than the usual runs
    double usual[RUN_FIGURES]; // if it stands out: what it is compared with
};

typedef VEC(struct run_row *) run_list;

// The texts of the runs, which outlive their profiles. Equal ones have one address. Any thread may add some.
struct run_texts {
    pthread_mutex_t lock;
    struct profile *strings;
};

const char *run_keep(struct run_texts *texts, const char *text);
struct place run_keep_place(struct run_texts *texts, const struct place *place);

// Fills in a row that has only its profile's path. The last two are as a run_reducer gets them.
void run_reduce(struct run_row *run, struct run_texts *texts, const struct analysis *analysis,
                const char *problem);

// With its id, and a few words for the user.
PRINTF(4)
void run_set_cause(struct run_row *run, struct run_texts *texts, enum run_cause cause, const char *format,
                   ...);

// The line that has most of what the run's cause is about.
void run_find_place(struct run_row *run, struct run_texts *texts, const struct analysis *analysis);
