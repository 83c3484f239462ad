// What limits a job's work on its GPUs, once it has warmed up.
#pragma once

#include "analysis/query/spec.h"

struct gpu_limit_row {
    const char *limited_by, *words; // null if unknown
    double importing_s, compiling_s, start_s, end_s, busy_percent;
    double percents[GPU_PARTS];
};

// One row.
extern const struct table_spec gpu_limit_table;
