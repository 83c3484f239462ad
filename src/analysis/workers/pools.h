// Workers that have nothing to do: by the line that leaves them idle, and by pools whose work is uneven.
#pragma once

#include "analysis/place.h"
#include "analysis/query/spec.h"

struct idle_line {
    uint32_t key[2]; // the file and the line
    struct place place;
    double idle_s; // over all the workers
};

// Threads that started in one function of a process, or children of a process that run one program.
struct pool_row {
    const char *kind, *name;
    double workers;
    double least_s, mean_s, most_s; // of CPU time, without spinning
    double lost_s;                  // how much sooner they would end with equal shares
};

extern const struct table_spec idle_lines_table, pools_table;
