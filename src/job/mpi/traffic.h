// How much a call moved, and to whom. Only calls that have succeeded are counted.
#pragma once

#include "job/mpi/call.h"
#include "job/mpi/site.h"

// What a persistent request moves.
struct request {
    struct map_key key; // the handle; 0 in a copy if it was never prepared
    uint64_t bytes;
    int world_rank;  // negative unless it is a send
    bool is_receive; // of a size that only its completion tells
    bool is_freed;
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

// What a call is about to move. It is asked first, since another thread may free the type or the communicator
// while the call blocks.
struct message {
    uint64_t bytes;
    volatile uint64_t *peer; // counters, or null
    bool is_from_nobody;     // a receive whose handle may be shared with others
};

struct message traffic_foresee_move(struct mpi_thread *thread, struct site *site,
                                    const struct mpi_function *function, const struct call *call);

static inline struct message traffic_foresee(struct mpi_thread *thread, struct site *site,
                                             const struct mpi_function *function, const struct call *call)
{
    if (function->role == MPI_ROLE_MOVES)
        return traffic_foresee_move(thread, site, function, call);
    if (function->source)
        return (struct message){.is_from_nobody = (int)call->arguments[function->source] == abi.proc_null};
    mpi_word matched = function->message ? call->arguments[function->message] : 0;
    return (struct message){.is_from_nobody = matched && handle_at(matched, 0) == abi.no_message};
}

// For a function that moves or receives data, or starts requests. Returns the bytes, as far as they are
// known.
uint64_t traffic_count(struct mpi_thread *thread, struct site *site, const struct mpi_function *function,
                       const struct call *call, const struct message *message);

// Before a persistent request is prepared: what it will move each time that it is started. And after.
struct request traffic_describe(const struct mpi_function *function, const struct call *call);
void traffic_remember(mpi_word handle, const struct request *request);

// Before a request of any kind is freed, since a call that the probe does not know may get its handle next.
void traffic_forget(mpi_word handle);

bool traffic_is_persistent(mpi_word handle);
