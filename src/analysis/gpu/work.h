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
    double untraced_calls, percent;

    // Of the whole run. A kernel's shape is that of its longest launch.
    const char *grid, *block;
    double variance_s2, error_s; // of the time, from the launches that were not traced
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

// All the work of each line, but for NCCL's.
extern const struct table_spec gpu_own_lines_table;

struct gpu_products {
    double time_s;
    struct site site; // that launched most of the longest kernel
};

// The kernels of those kinds: see code_kinds.h.
struct gpu_products gpu_products_find(const struct analysis *analysis, unsigned kinds);
