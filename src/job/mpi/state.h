// What the probe keeps for the process and for each thread that calls MPI.
#pragma once

#include "job/mpi/function.h"
#include "job/probe/link.h"
#include "job/probe/map.h"

#include <stdatomic.h>

struct mpi_process {
    _Atomic uint32_t types_freed, communicators_freed; // a handle may since have a new meaning
    _Atomic uint32_t epoch;                            // changes with `is_paused`, and in the child of a fork
    atomic_bool is_paused;
};

extern struct mpi_process process;

enum { POLL_SLOTS = 16 };

struct last_poll {
    mpi_word return_address;
    const struct mpi_function *function;
    volatile uint64_t *counters;
    uint32_t epoch, region;
};

struct room {
    mpi_word *words;
    size_t bytes;
};

struct mpi_thread {
    const void *frame;                    // of the wrapper that the thread is in, or null
    volatile uint64_t *timed;             // the counters of that call, if it is being timed
    volatile uint64_t *volatile *charged; // null if the thread is not sampled
    const uint32_t *const *region_address;
    struct last_poll last_polls[POLL_SLOTS];
    struct room room; // for a call that completes many requests
    uint32_t image;
    uint32_t region;      // that `sites` is for
    uint64_t moved_bytes; // since the last call that completed requests
    struct map sites, routes, peers, durations;
    struct map regions; // of struct region_sites: those of the other regions
};

struct region_sites {
    struct map_key key; // the region's id, plus 1
    struct map sites;
};

static inline uint32_t mpi_thread_region(const struct mpi_thread *thread)
{
    return *thread->region_address ? **thread->region_address : 0;
}

// Makes `sites` those of a region. After very many, further ones count as no region.
void mpi_thread_enter_region(struct mpi_thread *thread, uint32_t region);

extern __thread struct mpi_thread *this_mpi_thread;

// Gives the calling thread a new state. Null if it is not being recorded.
struct mpi_thread *mpi_thread_renew(void);

static inline struct mpi_thread *mpi_thread_get(void)
{
    struct mpi_thread *thread = this_mpi_thread;
    return LIKELY(thread && thread->image == *probe_agent->image) ? thread : mpi_thread_renew();
}

// Never null: where the channel has no room, which the user is told, the counts go nowhere.
volatile uint64_t *tally_new(const struct tally_request *request);

// As MPI_Pcontrol asks.
void process_set_paused(bool is_paused);
