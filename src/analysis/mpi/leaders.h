// Which thread speaks for each rank, and what a rank's time is a share of.
#pragma once

#include "analysis/query/query.h"

// A rank's *leading thread* is the one that works most among those that call MPI, or among its main threads
// if none does. It is the same in any stretch.
struct leader {
    uint32_t thread; // 0 if none is selected
    uint32_t mpi_threads;
    bool has_nccl; // in its process
    uint32_t
        mpi_processes; // that start MPI. Behind a script that calls a launcher, a rank of ours has several.
};

// By a rank's id. The caller frees it.
struct leader *leaders_find(const struct analysis *analysis);

// A part of the time for which a rank lived.
struct lifetime {
    uint32_t rank;
    struct when when;
    double time_s;
};

typedef VEC(struct lifetime) lifetime_list;

// Each rank's wall time goes with its own slices, so that its other times fit into it. With `leaders`, a rank
// in which several processes start MPI has the sum of their lives instead, of which MPI's time is a share.
lifetime_list lifetimes_find(const struct query *query, const struct leader *leaders);
