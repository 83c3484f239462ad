#include "job/mpi/receives.h"

#include "channel/mpi_counters.h"

#include <sched.h>

struct receive {
    struct map_key key;               // the handle
    volatile uint64_t *calls, *sizes; // the site's; `calls` is null unless it is awaited
    uint64_t posted, displaced;       // moments
    uint32_t image;
};

enum { MOST_DISPLACED = 4096 };

struct receives_summary receives;

static struct map current;
static struct receive displaced[MOST_DISPLACED]; // a ring
static size_t displaced_count;

// Held for a few nanoseconds, and never across a call of MPI. A mutex would cost twice as much.
static atomic_flag is_locked = ATOMIC_FLAG_INIT;

static inline void lock(void)
{
    while (UNLIKELY(atomic_flag_test_and_set_explicit(&is_locked, memory_order_acquire)))
        sched_yield();
}

static inline void unlock(void)
{
    atomic_flag_clear_explicit(&is_locked, memory_order_release);
}

static inline uint64_t advance(void)
{
    uint64_t moment = receives.moment + 1;
    atomic_store_explicit(&receives.moment, moment, memory_order_release);
    return moment;
}

static inline void change_awaited(int change)
{
    atomic_store_explicit(&receives.awaited, receives.awaited + (size_t)change, memory_order_release);
}

static void set_aside(struct receive *receive)
{
    receive->displaced = advance();
    displaced[displaced_count++ % MOST_DISPLACED] = *receive;
    receive->calls = NULL;
    change_awaited(-1);
}

static inline struct receive *find_awaited(mpi_word handle)
{
    struct receive *receive = map_find(&current, sizeof *receive, handle, 0);
    return receive && receive->calls ? receive : NULL;
}

void receives_post(const struct site *site, mpi_word handle)
{
    site->calls[SITE_POSTED]++;
    lock();
    struct receive *receive = map_find(&current, sizeof *receive, handle, 0);
    if (UNLIKELY(!receive))
        receive = map_upsert(&current, sizeof *receive, handle, 0);
    if (LIKELY(receive)) {
        if (UNLIKELY(receive->calls))
            set_aside(receive);
        receive->calls = site->calls;
        receive->sizes = site->sizes;
        receive->posted = advance();
        receive->image = *probe_agent->image;
        change_awaited(1);
    }
    unlock();
}

void receives_count_known(const struct site *site, uint64_t bytes)
{
    lock();
    site_count_message(site->calls, site->sizes, bytes);
    unlock();
}

void receives_displace(mpi_word handle)
{
    if (!receives.awaited)
        return;
    lock();
    struct receive *receive = find_awaited(handle);
    if (UNLIKELY(receive))
        set_aside(receive);
    unlock();
}

static struct receive *find_displaced(mpi_word handle, uint64_t moment)
{
    for (size_t age = 1; age <= MIN(displaced_count, MOST_DISPLACED); age++) {
        struct receive *receive = &displaced[(displaced_count - age) % MOST_DISPLACED];
        if (receive->displaced <= moment)
            break;
        if (receive->key.first == handle && receive->posted <= moment && receive->calls)
            return receive;
    }
    return NULL;
}

// A copy, whose `calls` is null if there is no such receive.
static inline struct receive take(mpi_word handle, uint64_t moment)
{
    struct receive taken = {0};
    lock();
    struct receive *receive = find_awaited(handle);
    if (receive && receive->posted <= moment)
        change_awaited(-1);
    else
        receive = find_displaced(handle, moment);
    if (receive) {
        taken = *receive;
        receive->calls = NULL;
    }
    unlock();
    return taken;
}

void receives_complete(mpi_word handle, uint64_t moment, mpi_word status)
{
    struct receive receive = take(handle, moment);
    if (!receive.calls || receive.image != *probe_agent->image)
        return;
    bool is_cancelled = library_is_cancelled(status);
    uint64_t bytes = is_cancelled ? 0 : library_received_bytes(status);
    lock();
    receive.calls[SITE_COMPLETED]++;
    if (!is_cancelled)
        site_count_message(receive.calls, receive.sizes, bytes);
    unlock();
}
