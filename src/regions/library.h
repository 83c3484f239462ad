// libsonde's state in one process. It never exits or aborts, and prints only when it is asked to.
#pragma once

#include "base/compiler.h"
#include "base/moment.h"
#include "channel/probe.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>

struct library {
    atomic_bool is_on, wants_counters;
    const struct probe_api *agent; // null unless sonde is recording
    _Atomic uint32_t last_id;
    struct moment start;
};

extern struct library library __attribute__((visibility("hidden")));

void library_turn_on(void);

// Zeroed counters that last as long as the process: in the profile if there is one, and else on the heap.
// Null if there is no memory.
volatile uint64_t *library_tally(const struct tally_request *request);

static inline void errno_restore(const int *saved)
{
    errno = *saved;
}

// Puts errno back as the function returns.
#define KEEP_ERRNO AUTO(errno_restore) __attribute__((unused)) const int saved_errno = errno
