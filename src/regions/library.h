// libsonde's state in one process. It never exits or aborts, and prints only when it is asked to.
#pragma once

#include "channel/probe.h"

#include <stdatomic.h>
#include <stdbool.h>

struct library {
    atomic_bool is_on;
    const struct probe_api *agent; // null unless sonde is recording
    _Atomic uint32_t last_id;
    uint64_t start_ns, start_ticks;
};

extern struct library library __attribute__((visibility("hidden")));

void library_turn_on(void);

// Zeroed counters that last as long as the process: in the profile if there is one, and else on the heap.
// Null if there is no memory.
volatile uint64_t *library_tally(const struct tally_request *request);
