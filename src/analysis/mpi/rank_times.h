// How each rank spent its time: working, blocked, or in MPI.
#pragma once

#include "analysis/mpi/leaders.h"

struct rank_row {
    uint64_t key; // its id
    struct leader leader;
    const char *host, *cores;
    double rank, exit_code, signal, failed_first;
    double wall_s, mpi_s, mpi_percent;
    double nccl_s;     // on its GPUs; what held up the rank counts as the leading thread's communication
    double peak_bytes; // of all its processes together

    // The leading thread's.
    double communication_s; // in MPI, but for starting and ending it
    double waiting_s;       // the part of that for which it waits for other ranks
    double meeting_s;       // the same, but for the wait for a message that it has only to receive
    double listening_s, polls,
        sends;        // its time in receives, probes, polls and waits for any request; and calls
    double compute_s; // outside MPI, whether running or not
    double work_s, blocked_s, starved_s; // parts of that: on a core, waiting, and with no core

    bool has_waiting;
    double life_s;     // that MPI's time is a share of
    double most_mpi_s; // a call and the clock are not read at quite the same moment, which shows in a short
                       // stretch
    double unseen_s;   // what is left for starving: the kernel does not say how much of that fell inside MPI
};

// In the order of their numbers.
extern const struct table_spec ranks_table;
