// Call sites. One is the nearest caller that is no language binding of MPI's and no other tool.
#pragma once

#include "channel/mpi_counters.h"
#include "job/mpi/size.h"
#include "job/probe/call_sites.h"
#include "ticks.h"

// One function, called from one place by one thread.
struct site {
    struct map_key key;       // the return address or a script's place, and the function
    volatile uint64_t *calls; // null if the caller only relays the call
    volatile uint64_t *sizes; // null until it is needed
    uint64_t instant_classes; // a bit for each size class that has had a call under a microsecond
    uint64_t frame;           // as in struct trace
    bool is_scripted;         // the caller relays for an interpreter
    struct rule rule;         // how to step over a caller that relays
    struct known_type last_type;
};

// `site` is that of the wrapper's own caller, or null if that is new.
struct site *site_search(struct mpi_thread *thread, const struct mpi_function *function,
                         const struct frame_link *frame, struct site *site);

// `frame` is the wrapper's. Null for want of memory. The site lasts until the thread's next search.
static inline struct site *site_find(struct mpi_thread *thread, const struct mpi_function *function,
                                     const struct frame_link *frame)
{
    uint32_t region = mpi_thread_region(thread);
    if (UNLIKELY(region != thread->region))
        mpi_thread_enter_region(thread, region);
    struct site *site = map_find(&thread->sites, sizeof *site, frame->return_address, (mpi_word)function);
    return LIKELY(site && site->calls) ? site : site_search(thread, function, frame, site);
}

void site_add_sizes(struct site *site);

static inline void site_count_message(volatile uint64_t *calls, volatile uint64_t *sizes, uint64_t bytes)
{
    calls[SITE_BYTES] += bytes;
    sizes[size_class(bytes)]++;
}

void site_add_duration(struct mpi_thread *thread, struct site *site, uint32_t class, uint64_t ticks);

// See TALLY_MPI_DURATIONS.
static inline void site_count_duration(struct mpi_thread *thread, struct site *site, uint64_t bytes,
                                       uint64_t ticks)
{
    uint32_t class = size_class(bytes);
    if (UNLIKELY(ticks >= ticks_in_about_a_microsecond() || !(site->instant_classes >> class & 1)))
        site_add_duration(thread, site, class, ticks);
}
