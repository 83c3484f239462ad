// The event of --sample-on, for one thread. It raises the same signal as the thread's trigger.
#pragma once

#include "channel/channel.h"

struct event_ring {
    volatile struct perf_event_mmap_page *page; // or null
    uint64_t read_bytes;
};

// For the calling thread. There is a ring for each kind of core.
void sampled_event_start(struct event_ring rings[SAMPLED_MAX_CONFIGS], uint32_t tid);
void sampled_event_stop(struct event_ring rings[SAMPLED_MAX_CONFIGS]);

// How many events the overflows since the last call stand for. Signals that come together collapse into one.
uint64_t sampled_event_take(struct event_ring rings[SAMPLED_MAX_CONFIGS]);
