// The runs of a set that have one cause, at one line.
#pragma once

#include "analysis/sets/run.h"

struct group_row {
    const char *cause_id, *reason;
    const char *detail; // how they differ from the usual runs; or null
    const char *names, *array;
    double runs;
    const char *example; // the profile of one of them
    struct place place;
    enum run_cause cause;
};

// Of those whose cause is from `first` up to `end`. The largest group comes first.
struct sheet groups_sheet(const run_list *runs, enum run_cause first, enum run_cause end, bool names_job,
                          size_t most_names);
