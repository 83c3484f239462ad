// The job's calls of the driver that launch, copy or wait: where each came from, and how long it took.
#pragma once

#include "hardware/nvidia/cupti.h"
#include "job/probe/call_sites.h"

// What is remembered of a call until the work that it started is reported.
struct launch {
    uint32_t correlation;
    float cpu_us; // kept only for the log
    struct origin origin;
    uint32_t region; // as in a tally
    bool is_launch;  // not a copy or a wait
};

// Asks CUPTI for the calls. Returns its error, or 0.
int calls_watch(const struct cupti *cupti, void *subscriber);

void calls_notice(uint32_t function, const struct cupti_call *call);

// All zeros if it is forgotten.
struct launch calls_recall(uint32_t correlation);

// That call waited so long for room in the device's queue. For one thread at a time.
void calls_count_held(uint32_t correlation, uint64_t time_ns);
