// How much a call moved, and to whom. Only calls that have succeeded are counted.
#pragma once

#include "mpi/call.h"
#include "mpi/site.h"

// What a persistent request moves. A handle that is used again is prepared again, so none need be removed.
struct request {
    struct map_key key; // the handle; 0 in a copy if it was never prepared
    uint64_t bytes;
    int world_rank; // negative unless it is a send
};

enum { FEW_REQUESTS = 32 };

// Copies of the requests that a call starts. Open MPI gives a send a new handle if the old one is still busy.
struct started {
    int count;
    struct request *requests, few[FEW_REQUESTS];
};

// Before such a call, and after it, whether it succeeded or not.
void traffic_before_start(struct started *started, const struct mpi_function *function,
                          const struct call *call);
void traffic_after_start(struct started *started, const struct mpi_function *function,
                         const struct call *call);

// For a function that moves or receives data, or starts requests.
void traffic_count(struct mpi_thread *thread, struct site *site, const struct mpi_function *function,
                   const struct call *call);

// Notes what a persistent request will move each time that it is started.
void traffic_prepare(const struct mpi_function *function, const struct call *call);
