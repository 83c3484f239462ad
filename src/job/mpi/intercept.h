// What happens round each call. `frame` is always the wrapper's.
#pragma once

#include "channel/mpi_counters.h"
#include "job/mpi/call.h"
#include "job/mpi/site.h"

// Each passes the call on, and returns its result.
int intercept(struct call *call, const struct mpi_function *function, const void *frame);
int intercept_start(struct call *call, const struct mpi_function *function, const void *frame);
int intercept_prepare(struct call *call, const struct mpi_function *function, const void *frame);
int intercept_poll(struct call *call, const struct mpi_function *function, const void *frame);

// The polls lie together in the table, so a loop that takes turns with several keeps them all.
static inline size_t poll_slot(const struct mpi_function *function)
{
    return (size_t)(function - functions) % POLL_SLOTS;
}

// Whether a poll is just like the thread's last of that function, so that it needs only the two that follow.
static inline bool poll_repeats(const struct mpi_thread *thread, const struct mpi_function *function,
                                const struct frame_link *frame)
{
    if (!thread)
        return false;
    const struct last_poll *last = &thread->last_polls[poll_slot(function)];
    return last->return_address == frame->return_address && last->function == function && !thread->frame &&
           last->epoch == process.epoch && last->region == mpi_thread_region(thread);
}

static inline void poll_begin(struct mpi_thread *thread, const struct mpi_function *function,
                              const void *frame)
{
    volatile uint64_t *counters = thread->last_polls[poll_slot(function)].counters;
    counters[SITE_CALLS]++;
    thread->frame = frame_link_stack(frame);
    *thread->charged = &counters[SITE_SAMPLED_NS];
}

static inline void poll_end(struct mpi_thread *thread)
{
    *thread->charged = NULL;
    thread->frame = NULL;
}
