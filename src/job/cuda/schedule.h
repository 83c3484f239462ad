// Which launches ought to be traced. All, while that costs under 1% of the time. Beyond that, those in
// *windows* of a thousand operations, at random times, and each that no sample can stand for. One thread at a
// time may call these.
#pragma once

#include "job/cuda/launch.h"

enum { OPERATION_COST_NS = 4000 }; // to trace one, on an H100's host

// For each launch, in this order. Its stratum may be null.
bool schedule_has_window(const struct stratum *stratum, uint64_t now_ns, bool follows_wait);
bool schedule_needs(const struct stratum *stratum, uint64_t now_ns); // also outside a window
void schedule_spend(int64_t operations);                             // of the window
void schedule_count(struct launch *launch, bool is_traced);          // then it is a sample
