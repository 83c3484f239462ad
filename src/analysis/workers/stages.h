// The stage of a pipeline that the others wait for.
//
// In each time slice, a process that is blocked on a pipe waits for the nearest of its relatives that is
// busy.
#pragma once

#include "analysis/workers/family.h"

// For so long in the slice that ended at `time_us`, at least one other process waited for this one.
struct holdup {
    uint64_t time_us, process;
    double held_us;
};

// Of struct holdup. It is empty for a folded profile, whose CPU time has no slices.
struct table holdups_find(const struct analysis *analysis, const struct relative *family);
