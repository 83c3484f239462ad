// What to ask Slurm for, for the runs of a set.
#pragma once

#include "analysis/sets/run.h"

struct request_row {
    const char *id, *words; // whom it is for
    const char *array;      // null if it is for the whole array, or if they are no array
    const char *names;
    double runs, ntasks, ntasks_per_node, cpus_per_task, memory_bytes,
        time_s; // NaN where it has no such option
    double is_guess;
    double saved_core_hours; // had the runs that succeeded asked for this; NaN if unknown
    const char *sbatch;
};

// The usual runs come first. No run, and no index of an array, is in two rows.
struct sheet requests_sheet(const run_list *runs, bool names_job);
