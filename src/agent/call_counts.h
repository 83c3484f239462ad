// Exact counts of calls, each in a tally that all the threads of a process share.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Counts one call, if call_counts_add has made its counter. `callee` is not 0.
bool call_counts_hit(uint64_t callee, uint64_t caller);

// Makes the counter, and counts the first call. `frames` are the callee's and then any caller's; with none,
// such calls are ignored from now on. False if there is no room.
bool call_counts_add(uint64_t callee, uint64_t caller, const uint64_t *frames, uint32_t frame_count);
