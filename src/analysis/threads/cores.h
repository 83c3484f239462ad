// Where the threads ran, as their samples and their regions show it.
#pragma once

#include "analysis/query/spec.h"

// A row for each core of each thread.
extern const struct table_spec cores_table;

// How many busy threads there were, how many moved between cores, and how many mostly ran beside
// another on two logical cores of one physical core.
struct affinity {
    double busy_threads, moved_threads, smt_threads;
};

struct affinity affinity_measure(const struct analysis *analysis);
extern const struct table_spec affinity_table;
