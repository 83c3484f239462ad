// Adds a device's polls up into a reading for each time slice.
#pragma once

#include "record/collect/gpu/model.h"

void gauges_add(struct collector *collector, struct live_gpu *gpu, const struct device_state *state);

// Writes nothing if there has been no poll since the last time.
void gauges_write(struct job *job, struct live_gpu *gpu);

// Writes the energy from the last poll to the end of the run, as a reading of no polls.
void gauges_finish(struct job *job, struct live_gpu *gpu, uint64_t now_ns);
