// libsonde's state in one process. It never exits or aborts, and prints only when it is asked to.
#pragma once

#include "base/compiler.h"
#include "base/moment.h"
#include "job/probe/link.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct library {
    atomic_bool is_on, wants_counters;
    _Atomic uint32_t last_id;
    struct moment start;
    const volatile struct moment *last_moment; // see struct probe_api; never null
};

extern struct library library __attribute__((visibility("hidden")));

void library_turn_on(void);

// Time stands still once the job has turned the CPU's clock off, since a read would kill it.
static inline uint64_t library_ticks(void)
{
    uint64_t last_ticks = library.last_moment->ticks;
    return LIKELY(!last_ticks) ? ticks_now() : last_ticks;
}

// Zeroed counters that last as long as the process: in the profile if there is one, and else on the heap.
// Null if there is no memory.
volatile uint64_t *library_tally(const struct tally_request *request);

struct caller_state {
    int error_number, cancel_state;
};

static inline struct caller_state caller_save(void)
{
    struct caller_state saved = {errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
    return saved;
}

static inline void caller_restore(const struct caller_state *saved)
{
    pthread_setcancelstate(saved->cancel_state, NULL);
    errno = saved->error_number;
}

// Until the function returns, the thread cannot be cancelled, which would leave our locks held and abort a
// C++ program; and then errno is put back.
#define SHIELD_CALLER \
    AUTO(caller_restore) __attribute__((unused)) const struct caller_state caller = caller_save()
