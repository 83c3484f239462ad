// Where the job's processes crashed.
#pragma once

#include "analysis/query/spec.h"
#include "analysis/site.h"

struct crash_row {
    double time_s, signal, rank, pid;
    union cell command, stack;
    struct place place;
};

// The earliest first.
extern const struct table_spec crashes_table;
