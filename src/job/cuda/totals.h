// Adds operations up in tallies, and passes each on to the collector. One thread at a time may be in here.
#pragma once

#include "job/cuda/operation.h"

// `offset_ns` turns CUPTI's clock into CLOCK_MONOTONIC.
void totals_add(const struct operation *operation, int64_t offset_ns);

// Sends what has been added.
void totals_send(void);
