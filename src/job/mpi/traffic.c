#include "job/mpi/traffic.h"

#include "channel/mpi_counters.h"
#include "job/mpi/library.h"
#include "job/mpi/receives.h"
#include "job/mpi/size.h"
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

static inline void count_for_peer(volatile uint64_t *peer, uint64_t bytes)
{
    if (peer) {
        peer[PEER_MESSAGES]++;
        peer[PEER_BYTES] += bytes;
    }
}

void traffic_remember(mpi_word handle, const struct request *request)
{
    pthread_mutex_lock(&requests_lock);
    struct request *kept = map_upsert(&requests, sizeof *kept, handle, 0);
    if (kept)
        *kept = (struct request){kept->key, request->bytes, request->world_rank, request->is_receive};
    pthread_mutex_unlock(&requests_lock);
}

// With the lock held.
static struct request *find_request(mpi_word handle)
{
    struct request *request = map_find(&requests, sizeof *request, handle, 0);
    return request && !request->is_freed ? request : NULL;
}

void traffic_forget(mpi_word handle)
{
    receives_displace(handle);
    pthread_mutex_lock(&requests_lock);
    struct request *request = find_request(handle);
    if (request)
        request->is_freed = true;
    pthread_mutex_unlock(&requests_lock);
}

bool traffic_is_persistent(mpi_word handle)
{
    pthread_mutex_lock(&requests_lock);
    bool is_known = find_request(handle);
    pthread_mutex_unlock(&requests_lock);
    return is_known;
}

void traffic_before_start(struct started *started, const struct mpi_function *function,
                          const struct call *call)
{
    mpi_word handles = call->arguments[function->request];
    int count = call_request_count(call, function);
    started->requests = count > FEW_REQUESTS ? malloc((size_t)count * sizeof(struct request)) : started->few;
    started->count = handles && started->requests ? count : 0;
    pthread_mutex_lock(&requests_lock);
    for (int i = 0; i < started->count; i++) {
        const struct request *request = find_request(handle_at(handles, (size_t)i));
        started->requests[i] = request ? *request : (struct request){0};
        if (request && request->is_receive) // its last round may have failed
            receives_displace(request->key.first);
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
            traffic_remember(handle, request);
    }
    if (started->requests != started->few)
        free(started->requests);
}

static uint64_t count_requests(struct mpi_thread *thread, const struct site *site,
                               const struct started *started, mpi_word handles)
{
    uint64_t bytes = 0;
    for (int i = 0; i < started->count; i++) {
        const struct request *request = &started->requests[i];
        if (request->is_receive) {
            receives_post(site, handle_at(handles, (size_t)i));
        } else if (request->key.first) {
            receives_count_known(site, request->bytes);
            count_for_peer(peer_counters(thread, request->world_rank), request->bytes);
            bytes += request->bytes;
        }
    }
    return bytes;
}

// Negative if the call sends to nobody.
static inline int destination_of(const struct mpi_function *function, const struct call *call)
{
    return function->destination ? (int)call->arguments[function->destination] : -1;
}

struct message traffic_foresee_move(struct mpi_thread *thread, struct site *site,
                                    const struct mpi_function *function, const struct call *call)
{
    struct message message = {.bytes = size_of_call(function, call, &site->last_type)};
    int destination = destination_of(function, call);
    mpi_word communicator = destination < 0 ? 0 : call->arguments[function->communicator] & abi.handle_mask;
    if (communicator)
        message.peer = route_counters(thread, communicator, destination);
    return message;
}

uint64_t traffic_count(struct mpi_thread *thread, struct site *site, const struct mpi_function *function,
                       const struct call *call, const struct message *message)
{
    if (UNLIKELY(!site->sizes))
        site_add_sizes(site);
    uint64_t bytes = message->bytes;
    if (function->role == MPI_ROLE_MOVES) {
        site_count_message(site->calls, site->sizes, bytes);
        count_for_peer(message->peer, bytes);
    } else if (function->role == MPI_ROLE_RECEIVES) {
        bytes = library_received_bytes(call->arguments[function->status]);
        site_count_message(site->calls, site->sizes, bytes);
    } else if (function->role == MPI_ROLE_STARTS_REQUESTS) {
        bytes = count_requests(thread, site, call->started, call->arguments[function->request]);
    } else if (message->is_from_nobody) {
        receives_count_known(site, 0);
    } else {
        receives_post(site, handle_at(call->arguments[function->new_request], 0));
    }
    return bytes;
}

struct request traffic_describe(const struct mpi_function *function, const struct call *call)
{
    if (function->source)
        return (struct request){.world_rank = -1,
                                .is_receive = (int)call->arguments[function->source] != abi.proc_null};
    bool has_data = function->amount.type || function->amount.types;
    uint64_t bytes = has_data ? size_of_call(function, call, &(struct known_type){0}) : 0;
    int rank = destination_of(function, call);
    if (rank >= 0)
        rank = library_world_rank(call->arguments[function->communicator] & abi.handle_mask, rank);
    return (struct request){.bytes = bytes, .world_rank = rank};
}
