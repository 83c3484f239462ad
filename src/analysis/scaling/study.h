// A scaling study: runs of one program on different numbers of cores.
#pragma once

#include "analysis/scaling/trial.h"

struct study_request {
    bool is_weak;              // the problem grew with the cores
    double efficiency_percent; // the least that is worth asking for
    double predicted_cores;    // or 0 for twice the most that were measured
};

// The runs of one shape. All is relative to the first point, which has the fewest cores.
struct point {
    double cores, ranks, threads, runs;
    double dropped_runs; // that lacked cores, while those had them
    double wall_s, wall_error_s;
    double speedup, speedup_low, speedup_high;
    double efficiency_percent, efficiency_low_percent, efficiency_high_percent;
    double core_s, lost_s; // cores times wall time, and what that is above the ideal
    double causes_s[CAUSES], causes_percent[CAUSES]; // parts of `lost_s`; the percentages are of `core_s`
    double crowded;                                  // there were fewer free cores than it asked for

    const struct scale_trial *const *trials; // as many as `runs`
    double starved_percent;
};

struct prediction {
    double cores, wall_s, wall_low_s, wall_high_s;
    double speedup, speedup_low, speedup_high;
    double efficiency_percent, efficiency_low_percent, efficiency_high_percent;
};

// A line or a function, at the point with most cores. Gains are negative, so the rows add up to its `lost_s`.
struct loss {
    const char *function, *file;
    double line;
    const char *source;
    double lost_s, lost_percent;
    const char *cause; // the largest part
    double causes_s[CAUSES];
};

struct study_outcome {
    const char *command, *scaling;
    double losses_cores;                                              // the point that the losses are of
    double recommended_cores, recommended_ranks, recommended_threads; // NaN if the runs cannot tell
    const char *remedy;                                               // for the largest loss; or null
    const char *advice;
};

struct study {
    struct study_request request;
    struct sheet outcome; // one row
    struct sheet points, predictions, lines, functions;
    struct sheet warnings; // see analysis/diff/likeness.h
    VEC(const struct scale_trial *) trials;
    const struct scale_trial *stranger; // a run of another program than the first; or null
    size_t repeats;                     // the runs that are used, less one for each point
};

// The trials and the catalogue must outlive it. It has no points if no trial is of use.
struct study study_new(const struct scale_trial *trials, size_t count, const struct catalogue *catalogue,
                       const struct study_request *request);
void study_free(struct study *study);

// In words: "serial code".
const char *cause_name(enum cause cause);

// "4 threads", or "2 ranks of 4 threads". The caller frees it.
char *shape_text(struct shape shape);

#define CAUSE_COLUMN(row, member, cause, key, unit, type, title)   \
    {                                                              \
        key unit, type, title, .cell = CELL(row, member) + (cause) \
    }
#define CAUSE_COLUMNS(row, member, unit, type)                                                        \
    CAUSE_COLUMN(row, member, CAUSE_SERIAL, "serial", unit, type, "serial"),                          \
        CAUSE_COLUMN(row, member, CAUSE_IMBALANCE, "imbalance", unit, type, "imbalance"),             \
        CAUSE_COLUMN(row, member, CAUSE_COMMUNICATION, "communication", unit, type, "communication"), \
        CAUSE_COLUMN(row, member, CAUSE_WAITING, "waiting", unit, type, "waiting"),                   \
        CAUSE_COLUMN(row, member, CAUSE_WORK, "slower_work", unit, type, "slower work"),              \
        CAUSE_COLUMN(row, member, CAUSE_STARTUP, "startup", unit, type, "start-up"),                  \
        CAUSE_COLUMN(row, member, CAUSE_NO_CORE, "no_core", unit, type, "no core")
