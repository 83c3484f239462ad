// Whether the ranks wait for each other, for which, and why.
#pragma once

#include "analysis/place.h"
#include "analysis/query/spec.h"

enum imbalance { IMBALANCE_NONE, IMBALANCE_WORK, IMBALANCE_BLOCKED, IMBALANCE_STARVED, IMBALANCES };

struct balance_row {
    double load_balance_percent, communication_percent, saving_s;
    double slowest_rank, slow_count;
    const char *slow_ranks;
    enum imbalance kind;
    const char *cause; // the kind's name
    double slowest_s, others_s;
    struct place place; // where the slowest rank most exceeds the others
    const char *caller;
};

// One row. Its figures are unknown unless at least two ranks call MPI.
extern const struct table_spec balance_table;
