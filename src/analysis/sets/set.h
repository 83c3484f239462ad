// Many runs of one program, such as the tasks of a job array, as one answer.
#pragma once

#include "analysis/sets/groups.h"
#include "analysis/sets/requests.h"
#include "analysis/sets/sums.h"
#include "profile/find.h"

struct set_overview {
    union cell command; // of the first run
    double runs, succeeded, failed, hosts, slurm_job;
    const char *failed_array;
    double missing_tasks;                         // of the array, that have no profile here
    const char *missing_array;                    // null unless their indices are known
    double saved_core_hours, reserved_core_hours; // of the runs that succeeded
    double summed_runs;                           // from which the lines and findings are
    bool commands_differ;
};

enum { SPREAD_BINS = 16 };

// A figure of the runs that succeeded, or of all if none did.
struct spread_row {
    const char *key, *title;
    double min, median, p90, max;
    double limit;             // the most that one asked for
    double bins[SPREAD_BINS]; // runs, in equal steps from 0 to `max`
    enum field_type type;
};

struct set {
    struct run_texts texts;
    struct run_row *rows; // of all the profiles
    bool names_job;       // there are several, so an index alone names no task
    struct sheet overview, runs, left_out, spreads;
    struct sheet failures, outliers, omissions; // of groups
    struct sheet requests;
    struct sums sums;
};

// The paths must outlive the set. With `is_whole`, no list of names is cut, and no figure is an estimate.
struct set *set_new(const path_list *paths, const struct selection *selection, bool is_whole);
void set_free(struct set **set);
