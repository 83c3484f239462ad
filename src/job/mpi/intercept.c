#include "job/mpi/intercept.h"

#include "base/clock.h"
#include "job/mpi/library.h"
#include "job/mpi/receives.h"
#include "job/mpi/traffic.h"
#include "ticks.h"

// After so many calls from one site, a poll's time comes from the samples that land in it.
enum { TIMED_POLLS = 1000 };

// Returns the call's ticks.
static inline uint64_t stop_timing(struct mpi_thread *thread)
{
    volatile uint64_t *counters = thread->timed;
    if (UNLIKELY(!counters))
        return 0;
    uint64_t began = counters[SITE_OPEN];
    counters[SITE_OPEN] = 0;
    uint64_t ticks = since(began, ticks_now());
    counters[SITE_TIME] += ticks;
    thread->timed = NULL;
    return ticks;
}

// A call that an error handler left by an exception or a longjmp.
static __attribute__((noinline, cold)) void close_abandoned(struct mpi_thread *thread)
{
    stop_timing(thread);
    if (thread->charged)
        *thread->charged = NULL;
    thread->frame = NULL;
}

// Where the call is to be counted. Null if it is not: what MPI or another tool calls on the way is part of
// the first call.
static inline struct site *enter(struct mpi_thread *thread, const struct mpi_function *function,
                                 const void *frame)
{
    if (UNLIKELY(!thread))
        return NULL;
    if (UNLIKELY(thread->frame)) {
        if (frame_link_stack(frame) < thread->frame)
            return NULL;
        close_abandoned(thread);
    }
    return UNLIKELY(process.is_paused) ? NULL : site_find(thread, function, frame);
}

static inline void start_timing(struct mpi_thread *thread, const struct site *site, const void *frame)
{
    thread->frame = frame_link_stack(frame);
    thread->timed = site->calls;
    site->calls[SITE_CALLS]++;
    site->calls[SITE_OPEN] = ticks_now();
}

static void report_rank(void)
{
    uint32_t number = (uint32_t)library_rank_in(abi.world);
    uint32_t size = (uint32_t)library_count_reached(abi.world, REACH_GROUP);
    struct rank_record *record = probe_agent->reserve(RECORD_RANK, sizeof *record);
    if (record) {
        record->number = number;
        record->size = size;
        probe_agent->commit(&record->record);
    }
}

// What later calls depend on, which must be known whether this one was counted or not.
static void follow(const struct mpi_function *function, const struct call *call)
{
    if (function->role == MPI_ROLE_STARTS_OR_ENDS)
        library_note_start_or_end(strcmp(function->name, "Session_init") == 0);
    if (function->role == MPI_ROLE_STARTS_OR_ENDS && library_has_world())
        report_rank();
    else if (function->role == MPI_ROLE_CONTROLS && (uint32_t)call->arguments[1] <= 1)
        process_set_paused((int)call->arguments[1] == 0);
}

// Before the call, since another thread may be given the handle as soon as it is free.
static void forget_handles(const struct mpi_function *function, const struct call *call)
{
    if (function->role == MPI_ROLE_FREES_REQUEST && call->arguments[function->request])
        traffic_forget(handle_at(call->arguments[function->request], 0));
    process.types_freed += function->role == MPI_ROLE_FREES_TYPE;
    process.communicators_freed += function->role == MPI_ROLE_FREES_COMMUNICATOR;
}

int intercept(struct call *call, const struct mpi_function *function, const void *frame)
{
    enum mpi_role role = function->role;
    if (UNLIKELY(role >= MPI_ROLE_FREES_COMMUNICATOR))
        forget_handles(function, call);
    struct mpi_thread *thread = mpi_thread_get();
    struct site *site = LIKELY(role < MPI_ROLE_FREES_TYPE) ? enter(thread, function, frame) : NULL;
    int result;
    bool has_posted = false;
    if (LIKELY(site)) {
        struct status status;
        if (role == MPI_ROLE_RECEIVES && call->arguments[function->status] == abi.status_ignore)
            call->arguments[function->status] = (mpi_word)&status;
        struct message message = traffic_foresee(thread, site, function, call);
        start_timing(thread, site, frame);
        result = call_pass_on(call);
        uint64_t ticks = stop_timing(thread);
        // Where user-level threads take turns inside MPI, another's call may have moved the site.
        if (LIKELY(result == 0 && thread->frame == frame_link_stack(frame))) {
            uint64_t bytes = role_has_bytes(role) ? traffic_count(thread, site, function, call, &message) : 0;
            thread->moved_bytes += bytes;
            if (role == MPI_ROLE_COMPLETES) {
                bytes = thread->moved_bytes;
                thread->moved_bytes = 0;
            }
            site_count_duration(thread, site, bytes, ticks);
            has_posted = role == MPI_ROLE_POSTS && !message.is_from_nobody;
        }
        thread->frame = NULL;
    } else {
        result = call_pass_on(call);
    }
    if (function->new_request && result == 0 && !has_posted)
        receives_displace(handle_at(call->arguments[function->new_request], 0));
    if (UNLIKELY(role >= MPI_ROLE_STARTS_OR_ENDS) && result == 0)
        follow(function, call);
    return result;
}

int intercept_start(struct call *call, const struct mpi_function *function, const void *frame)
{
    struct started started;
    traffic_before_start(&started, function, call);
    call->started = &started;
    int result = intercept(call, function, frame);
    call->started = NULL;
    traffic_after_start(&started, function, call);
    return result;
}

int intercept_prepare(struct call *call, const struct mpi_function *function, const void *frame)
{
    struct request request = traffic_describe(function, call);
    int result = intercept(call, function, frame);
    if (result == 0)
        traffic_remember(handle_at(call->arguments[function->request], 0), &request);
    return result;
}

int intercept_poll(struct call *call, const struct mpi_function *function, const void *frame)
{
    uint32_t epoch = process.epoch;
    struct mpi_thread *thread = mpi_thread_get();
    const struct site *site = enter(thread, function, frame);
    if (!site || site->calls[SITE_CALLS] < TIMED_POLLS || !thread->charged)
        return intercept(call, function, frame);
    // Behind a binding the key is not the wrapper's return address, so such a poll never repeats.
    thread->last_polls[poll_slot(function)] =
        (struct last_poll){site->key.first, function, site->calls, epoch, mpi_thread_region(thread)};
    poll_begin(thread, function, frame);
    int result = call_pass_on(call);
    poll_end(thread);
    return result;
}
