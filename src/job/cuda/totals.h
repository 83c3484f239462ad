// Adds operations up in tallies, and passes each on to the collector. One thread at a time may be in here.
#pragma once

#include "job/cuda/operation.h"

// What one operation adds to its tally.
struct charge {
    volatile uint64_t *counters;
    struct gpu_operation span; // its times are 0 if it had not ended
    uint64_t bytes;
    bool is_guess, is_collective;
};

// `offset_ns` turns CUPTI's clock into CLOCK_MONOTONIC. Fills in what it has charged; false if there is no
// room.
bool totals_add(const struct operation *operation, int64_t offset_ns, struct charge *charge);

void totals_charge(const struct charge *charge);

// Sends what has been added.
void totals_send(void);
