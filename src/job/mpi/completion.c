#include "job/mpi/completion.h"

#include "job/mpi/traffic.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ON_STACK = 16 };

static inline int pass_on(struct call *call, const struct mpi_function *function, const void *frame)
{
    if (function->role != MPI_ROLE_TESTS)
        return intercept(call, function, frame);
    struct mpi_thread *thread = this_mpi_thread;
    if (UNLIKELY(!poll_repeats(thread, function, frame)))
        return intercept_poll(call, function, frame);
    poll_begin(thread, function, frame);
    int result = call_pass_on(call);
    poll_end(thread);
    return result;
}

static inline const int *answer(const struct call *call, uint8_t position)
{
    return (const int *)call->arguments[position];
}

void completion_charge(const struct call *call, const struct mpi_function *function,
                       const struct watch *watch, int result)
{
    const struct outcome *at = &function->outcome;
    if (result != 0 && !(at->has_many_statuses && library_error_class(result) == abi.error_in_status))
        return;
    int done = at->count ? *answer(call, at->count) : at->has_many_statuses ? watch->count : 1;
    for (int i = 0; i < done; i++) {
        int index = at->indices ? answer(call, at->indices)[i] : i;
        mpi_word status = call->arguments[function->status] + (size_t)i * abi.status_bytes;
        if (index >= 0 && index < watch->count && (result == 0 || !status_error(status)))
            receives_complete(handle_at(watch->handles, (size_t)index), watch->moment, status);
    }
}

// Leaves the requests of a failed MPI_Waitall as they would be had the probe not asked for their statuses.
static __attribute__((noinline)) void free_pending(const struct call *call,
                                                   const struct mpi_function *function, int count, int result)
{
    if (function->role != MPI_ROLE_COMPLETES || !function->outcome.has_many_statuses ||
        function->outcome.count || library_error_class(result) != abi.error_in_status ||
        !library_frees_after_failure())
        return;
    for (size_t i = 0; i < (size_t)count; i++) {
        mpi_word address = call->arguments[function->outcome.requests] + i * handle_bytes();
        mpi_word handle = handle_at(address, 0);
        if (status_error(call->arguments[function->status] + i * abi.status_bytes) == abi.error_pending &&
            !traffic_is_persistent(handle)) {
            traffic_forget(handle);
            library_free_request(address);
        }
    }
}

// `room` has a word for each handle, and then a status for each.
static inline int pass_on_watched(struct call *call, const struct mpi_function *function, const void *frame,
                                  int count, mpi_word *room)
{
    const struct outcome *at = &function->outcome;
    struct watch watch = {(mpi_word)room, count, receives.moment};
    mpi_word handles = call->arguments[at->requests];
    if (at->is_by_value)
        room[0] = handles;
    else if (count == 1)
        room[0] = handle_at(handles, 0);
    else
        memcpy(room, (const void *)handles, (size_t)count * handle_bytes());
    bool ignores_statuses = call->arguments[function->status] == abi.status_ignore;
    if (ignores_statuses)
        call->arguments[function->status] = (mpi_word)(room + count);
    int result = pass_on(call, function, frame);
    if (result != 0 || ((!at->flag || *answer(call, at->flag)) && (!at->count || *answer(call, at->count))))
        completion_charge(call, function, &watch, result);
    if (UNLIKELY(result != 0) && ignores_statuses)
        free_pending(call, function, count, result);
    return result;
}

// The thread keeps the room from one call to the next, and lends it to one at a time.
static __attribute__((noinline)) int watch_many(struct call *call, const struct mpi_function *function,
                                                const void *frame, int count)
{
    struct mpi_thread *thread = mpi_thread_get();
    if (!thread)
        return pass_on(call, function, frame);
    size_t statuses = function->outcome.has_many_statuses ? (size_t)count : 1;
    size_t bytes = (size_t)count * sizeof(mpi_word) + statuses * sizeof(struct status);
    struct room room = thread->room;
    thread->room = (struct room){0};
    if (UNLIKELY(room.bytes < bytes)) {
        free(room.words);
        room = (struct room){malloc(bytes), bytes};
    }
    if (UNLIKELY(!room.words))
        return pass_on(call, function, frame);
    int result = pass_on_watched(call, function, frame, count, room.words);
    if (UNLIKELY(thread->room.words))
        free(thread->room.words);
    thread->room = room;
    return result;
}

int intercept_completion(struct call *call, const struct mpi_function *function, const void *frame)
{
    int count = call_request_count(call, function);
    if (!receives.awaited || count <= 0 || !call->arguments[function->outcome.requests])
        return pass_on(call, function, frame);
    if (count > MOST_ON_STACK)
        return watch_many(call, function, frame, count);
    mpi_word room[MOST_ON_STACK * (1 + sizeof(struct status) / sizeof(mpi_word))];
    int result = pass_on_watched(call, function, frame, count, room);
    call->arguments[function->status] = 0; // it may point into `room`
    return result;
}
