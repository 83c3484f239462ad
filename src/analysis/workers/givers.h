// The user's line for which a worker works, where the worker's own stack has none.
//
// A thread of a native team, as BLAS has, works for the line that is in the team's library at the time. Any
// other thread or child process works for the line that waits at the time, in its process or the nearest one
// above it. Work for which no line is found goes to the line that has most of that worker's other time.
#pragma once

#include "analysis/analysis.h"

// Some of the workers' time in one time slice.
struct charge {
    uint32_t own_frame, rank, process;
    uint64_t time_us;
    double weight_us;
};
typedef VEC(struct charge) charge_list;

// Of the selected threads, whatever the stretch. The caller frees the lists.
charge_list charge_work(const struct analysis *analysis);

// The time that the threads of a team spin, or sleep in OpenMP, goes to where their main thread is meanwhile.
charge_list charge_idling(const struct analysis *analysis);
