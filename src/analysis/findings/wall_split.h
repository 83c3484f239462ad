// Where each rank's wall time went, bin by bin.
//
// A rank is in MPI while its leading thread is, and waits for a GPU while the thread that does so most does.
// Of the rest, it computes for as long as it keeps a core busy, whichever thread or process does. It also
// waits for a GPU when it is blocked and its GPUs work, as it is on the locks of an asynchronous framework.
#pragma once

#include "analysis/job/bins.h"

enum wall_use {
    WALL_COMPUTING,
    WALL_MPI,
    WALL_GPU_WAIT,
    WALL_IO,      // blocked on a file, or on a core inside a call that reads or writes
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
