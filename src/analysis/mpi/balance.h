// Whether the ranks wait for each other, for which, and why.
#pragma once

#include "analysis/place.h"
#include "analysis/query/spec.h"

enum imbalance {
    IMBALANCE_NONE,
    IMBALANCE_WORK,
    IMBALANCE_BLOCKED,
    IMBALANCE_STARVED,
    IMBALANCE_STEPS, // the totals are even, but in each step some other rank is late
    IMBALANCES
};

struct balance_row {
    double load_balance_percent, communication_percent, saving_s;
    double slowest_rank, slow_count;
    const char *slow_ranks;
    double manager_rank; // which only hands out work, and is left out; or NaN
    enum imbalance kind;
    const char *cause; // the kind's name
    double slowest_s, others_s;
    struct place place; // where the slowest rank most exceeds the others; for steps, see late_step.h
    const char *caller;
};

// One row. Its figures are unknown unless at least two ranks call MPI.
extern const struct table_spec balance_table;
