// What happens round each call. Both pass it on and return its result. `frame` is the wrapper's.
#pragma once

#include "channel/mpi_counters.h"
#include "mpi/call.h"
#include "mpi/site.h"

int intercept(struct call *call, const struct mpi_function *function, const void *frame);

// After so many calls from one site, a poll's time comes from the samples that land in it.
enum { TIMED_POLLS = 1000 };

// Inlined, so that the arguments stay in their registers.
static inline __attribute__((always_inline)) int
intercept_poll(struct call *call, const struct mpi_function *function, const void *frame)
{
    struct mpi_thread *thread = this_mpi_thread;
    if (UNLIKELY(!thread || thread->frame || thread->image != *process.agent->image || process.is_paused))
        return intercept(call, function, frame);
    const struct site *site = site_find(thread, function, frame);
    if (UNLIKELY(!site || site->calls[SITE_CALLS] < TIMED_POLLS))
        return intercept(call, function, frame);
    site->calls[SITE_CALLS]++;
    thread->frame = frame;
    *thread->charged = &site->calls[SITE_SAMPLED_NS];
    int result = call_pass_on(call);
    *thread->charged = NULL;
    thread->frame = NULL;
    return result;
}
