// Where the core time of one run went: its wall time, times the cores that it was given.
#pragma once

#include "analysis/place.h"
#include "analysis/query/spec.h"
#include "analysis/scaling/sharing.h"

enum cause {
    CAUSE_SERIAL,    // cores idle while one thread or rank runs code that no other does
    CAUSE_IMBALANCE, // they idle while others run code that all share
    CAUSE_COMMUNICATION,
    CAUSE_WAITING, // for locks, files and all else
    CAUSE_WORK,
    CAUSE_STARTUP, // of MPI, and its end
    CAUSE_NO_CORE,
    CAUSES
};

// The rows' seconds add up to the core time. What has no place is in a row whose key is all zeros.
struct core_time_row {
    struct core_time_key {
        uint32_t own_frame;
        uint32_t function; // the own frame's, if there is one
        uint32_t caller;   // as in struct stack_sharing
        uint32_t call;     // string: the MPI function that is called, where no line shows that
    } key;
    struct place place, caller;
    double seconds[CAUSES];

    // What the idle cores are shared out by.
    double lone_thread_s, lone_rank_s; // in code of one thread, and of one rank
    double shared_s;                   // the other work
    double uneven_threads_s, uneven_ranks_s;
    double helping_s; // work of other threads and child processes that has no line of the user's
    double late_s;    // in MPI, waiting for other ranks
    double mpi_s[CAUSES];
};

// The query's argument.
struct core_time_request {
    const struct sharing *sharing;
    double cores_of_rank;
};

extern const struct table_spec core_time_table;
