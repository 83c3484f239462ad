// Where each rank's wall time went, bin by bin.
//
// A rank has many threads, and they do different things at one time. So its time in a bin is handed out in a
// fixed order, and each use takes what was measured for it, or what is left if that is less:
//
//     MPI        the time of its leading thread in MPI calls
//     GPU wait   the time in calls that wait for a GPU, of the thread that has most of those
//     computing  its CPU time, less spinning and I/O
//     I/O        its CPU time in calls that use files, and its threads' time blocked on files
//     starved    its threads' time ready to run with no core
//     waiting    the rest
//
// For example, in a bin of 100 ms the leading thread is in MPI for 30 ms, where it spins. It computes for 50
// ms, and sleeps for 20 ms. The rank used 80 ms of CPU time, and 3/8 of its samples are in MPI. So MPI takes
// 30, computing takes 80 * (1 - 3/8) = 50, and 20 are left for waiting. With a second thread that computes
// all the time, computing would ask for 150 and get the 70 that are left.
#pragma once

#include "analysis/query/spec.h"

enum wall_use {
    WALL_COMPUTING,
    WALL_MPI,
    WALL_GPU_WAIT,
    WALL_IO,      // blocked on a file, or on a core inside a call that uses one
    WALL_STARVED, // ready to compute, with no core
    WALL_WAITING, // for anything else
    WALL_USES
};

// They add up to the time for which the rank lived in the bin.
struct wall_split {
    double us[WALL_USES];
};

// By a rank's id, and then by bin. The caller frees it. A folded profile must have one bin, or its steps.
struct wall_split *wall_splits_measure(const struct bins *bins);

// The same for the whole job or its stretch, as means over the ranks. They add up to its wall time, or are
// NaN.
struct wall_times {
    double seconds[WALL_USES];
};

struct wall_times wall_times_measure(const struct analysis *analysis);

extern const struct table_spec wall_table;
