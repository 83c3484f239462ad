// What ran on the GPUs and which lines asked for it. Largest first.
#pragma once

#include "analysis/query/spec.h"
#include "analysis/site.h"

// One kernel or kind of copy, from one site or from all.
struct gpu_work_row {
    struct gpu_work_key {
        uint32_t name;
        uint32_t kind, memory; // enum gpu_work_kind, enum gpu_host_memory
        uint32_t padding;
        struct site site;
    } key;
    const char *name, *symbol, *host_memory;
    struct place place; // that launched most of its time
    double calls, timed_calls, estimated_calls, time_s, mean_s, bytes, bytes_per_s;

    // Of the whole run. A kernel's shape is that of its longest launch.
    const char *grid, *block;
    double longest_s, registers, shared_bytes, dynamic_shared_bytes, occupancy_percent;
    uint32_t longest; // the tally with that launch
    bool was_timed;
    struct site heaviest_site;
    double heaviest_ns;
};

extern const struct table_spec gpu_kernels_table;

// By direction and kind of host memory; memsets too.
extern const struct table_spec gpu_copies_table;

// Each kernel or kind of copy, from each line.
extern const struct table_spec gpu_lines_table;
