// Exact counts of calls, each in a tally that all the threads of a process share.
#pragma once

#include <stdint.h>

// The counter of these calls, or null if it has yet to be made. `callee` is not 0.
volatile uint64_t *call_counter_find(uint64_t callee, uint64_t caller);

// `frames` are the callee's and then any caller's; with none, the counter is never read. Null if there is no
// room, which the user is told.
volatile uint64_t *call_counter_make(uint64_t callee, uint64_t caller, const uint64_t *frames,
                                     uint32_t frame_count);
