#include "mpi/traffic.h"

#include "channel/mpi_counters.h"
#include "mpi/library.h"
#include "mpi/size.h"
#include "profile/rows.h"

#include <pthread.h>
#include <stdlib.h>

struct peer {
    struct map_key key; // 1, and its rank in MPI_COMM_WORLD
    volatile uint64_t *counters;
};

struct route {
    struct map_key key;          // a communicator, and a rank in it
    volatile uint64_t *counters; // the peer's; null if it is of another world
    uint32_t communicators_freed;
};

static struct map requests;
static pthread_mutex_t requests_lock = PTHREAD_MUTEX_INITIALIZER;

static volatile uint64_t *peer_counters(struct mpi_thread *thread, int world_rank)
{
    struct peer *peer =
        world_rank < 0 ? NULL : map_upsert(&thread->peers, sizeof *peer, 1, (mpi_word)world_rank);
    if (!peer)
        return NULL;
    if (!peer->counters) {
        uint64_t key = (uint64_t)library_rank_in(abi.world) << PEER_SENDER_SHIFT | (uint64_t)world_rank;
        peer->counters = tally_new(
            &(struct tally_request){TALLY_MPI_PEER, .key = key, .forms = PEER_FORMS, .is_totals_only = true});
    }
    return peer->counters;
}

static __attribute__((noinline)) volatile uint64_t *learn_route(struct mpi_thread *thread,
                                                                mpi_word communicator, int rank)
{
    struct route *route = map_upsert(&thread->routes, sizeof *route, communicator, (mpi_word)rank);
    if (!route)
        return NULL;
    route->communicators_freed = process.communicators_freed;
    return route->counters = peer_counters(thread, library_world_rank(communicator, rank));
}

static inline volatile uint64_t *route_counters(struct mpi_thread *thread, mpi_word communicator, int rank)
{
    const struct route *route = map_find(&thread->routes, sizeof *route, communicator, (mpi_word)rank);
    bool is_fresh = route && route->communicators_freed == process.communicators_freed;
    return LIKELY(is_fresh) ? route->counters : learn_route(thread, communicator, rank);
}

static inline void count_message(struct site *site, volatile uint64_t *peer, uint64_t bytes)
{
    if (UNLIKELY(!site->sizes))
        site_add_sizes(site);
    site->calls[SITE_BYTES] += bytes;
    site->sizes[size_class(bytes)]++;
    if (peer) {
        peer[PEER_MESSAGES]++;
        peer[PEER_BYTES] += bytes;
    }
}

static void remember(mpi_word handle, uint64_t bytes, int world_rank)
{
    pthread_mutex_lock(&requests_lock);
    struct request *request = map_upsert(&requests, sizeof *request, handle, 0);
    if (request)
        *request = (struct request){request->key, bytes, world_rank};
    pthread_mutex_unlock(&requests_lock);
}

void traffic_before_start(struct started *started, const struct mpi_function *function,
                          const struct call *call)
{
    mpi_word handles = call->arguments[function->request];
    int count = function->amount.count ? (int)call->arguments[function->amount.count] : 1;
    started->requests = count > FEW_REQUESTS ? malloc((size_t)count * sizeof(struct request)) : started->few;
    started->count = handles && started->requests ? count : 0;
    pthread_mutex_lock(&requests_lock);
    for (int i = 0; i < started->count; i++) {
        const struct request *request =
            map_find(&requests, sizeof *request, handle_at(handles, (size_t)i), 0);
        started->requests[i] = request ? *request : (struct request){0};
    }
    pthread_mutex_unlock(&requests_lock);
}

void traffic_after_start(struct started *started, const struct mpi_function *function,
                         const struct call *call)
{
    for (int i = 0; i < started->count; i++) {
        const struct request *request = &started->requests[i];
        mpi_word handle = handle_at(call->arguments[function->request], (size_t)i);
        if (request->key.first && handle && handle != request->key.first)
            remember(handle, request->bytes, request->world_rank);
    }
    if (started->requests != started->few)
        free(started->requests);
}

static void count_requests(struct mpi_thread *thread, struct site *site, const struct started *started)
{
    for (int i = 0; i < started->count; i++) {
        const struct request *request = &started->requests[i];
        if (request->key.first)
            count_message(site, peer_counters(thread, request->world_rank), request->bytes);
    }
}

// Negative if the call sends to nobody.
static inline int destination_of(const struct mpi_function *function, const struct call *call)
{
    return function->destination ? (int)call->arguments[function->destination] : -1;
}

void traffic_count(struct mpi_thread *thread, struct site *site, const struct mpi_function *function,
                   const struct call *call)
{
    if (function->role == ROLE_MOVES) {
        int destination = destination_of(function, call);
        volatile uint64_t *peer =
            destination < 0
                ? NULL
                : route_counters(thread, call->arguments[function->communicator] & abi.handle_mask,
                                 destination);
        count_message(site, peer, size_of_call(function, call, &site->last_type));
    } else if (function->role == ROLE_RECEIVES) {
        count_message(site, NULL, library_received_bytes(call->arguments[function->status]));
    } else {
        count_requests(thread, site, call->started);
    }
}

void traffic_prepare(const struct mpi_function *function, const struct call *call)
{
    bool has_data = function->amount.type || function->amount.types;
    uint64_t bytes = has_data ? size_of_call(function, call, &(struct known_type){0}) : 0;
    int rank = destination_of(function, call);
    if (rank >= 0)
        rank = library_world_rank(call->arguments[function->communicator] & abi.handle_mask, rank);
    remember(handle_at(call->arguments[function->request], 0), bytes, rank);
}
