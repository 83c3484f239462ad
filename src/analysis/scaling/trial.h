// What a scaling study keeps of one run, so that the profile can be freed.
#pragma once

#include "analysis/runs/catalogue.h"
#include "analysis/runs/marks.h"
#include "analysis/scaling/core_time.h"

// How many ranks, and how many threads in each. 0 is "not said".
struct shape {
    uint32_t ranks, threads;
};

// Core time at one line, called from one other. The ids are the catalogue's.
struct spending {
    uint64_t line, function, caller_line, caller_function;
    double seconds[CAUSES];
};

struct scale_trial {
    char *path;
    struct shape asked;
    char *problem; // why it is left out, or null; the rest is then unset

    struct shape shape; // what was asked for, or else what was seen
    struct shape seen;
    double wall_s, hosts;
    double allowed_cores;   // by affinity and cgroups; NaN if unknown
    double starved_percent; // of the core time, work waited for a core
    double unsampled;       // a share of the CPU time
    bool shares_cores;      // two threads ran on one physical core
    bool is_stale;          // a source file with time in it is newer than its binary
    char *command, *cpu_model;
    uint64_t marks[RUN_MARKS];
    struct table spendings;
};

// `path` and `asked` are set already.
void scale_trial_measure(struct scale_trial *trial, const struct analysis *analysis,
                         struct catalogue *catalogue);
void scale_trial_free(struct scale_trial *trial);

static inline double shape_cores(struct shape shape)
{
    return (double)shape.ranks * shape.threads;
}
