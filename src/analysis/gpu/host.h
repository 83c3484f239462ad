// What the host did while the GPUs worked, and while they did not. Largest first.
#pragma once

#include "analysis/query/spec.h"
#include "analysis/site.h"

struct gpu_host_row {
    struct gpu_host_key {
        struct site site;
        uint64_t name; // of the driver's function
    } key;
    struct place place;
    double calls, time_s;
};

// The host's time in calls that wait for a GPU or copy.
extern const struct table_spec gpu_waits_table;

// Where the threads that launch work were while their GPUs had none.
extern const struct table_spec gpu_idle_table;

// The sums of all the work and all the calls, in one row. They are unknown if nothing was traced.
struct gpu_totals {
    double operations, untimed_operations, estimated_operations;
    double work_s, launch_s, wait_s;
    double spans, spans_thinned;
    double untraced_operations, nccl_s; // NCCL's time is not in `work_s`
};

extern const struct table_spec gpu_totals_table;

extern const char no_gpu_work[];
