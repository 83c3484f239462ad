// The ranks, grouped by where their leading threads are, or last were.
#pragma once

#include "analysis/query/spec.h"
#include "analysis/site.h"
#include "profile/rank_list.h"

enum rank_standing { RANK_UNSEEN, RANK_IN_OWN_STATE, RANK_IN_MPI, RANK_FINISHED };

struct rank_group {
    struct whereabouts {
        uint32_t step;
        uint32_t standing; // enum rank_standing
        uint32_t mpi_name; // string
        uint32_t state;    // outside MPI
        uint32_t function, file, line;
        uint32_t padding;
    } key;
    struct place place;
    const char *ranks;
    double count, step;
    uint32_t own_frame;
    struct rank_list list; // until the row is described
};

// The largest group first.
extern const struct table_spec rank_places_table;
