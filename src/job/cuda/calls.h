// The job's calls of the driver that launch, copy or wait: where each came from, and how long it took. They
// are seen by the wrappers, or else by CUPTI, which also tells the number that their work will be reported
// under.
#pragma once

#include "hardware/nvidia/cupti.h"
#include "job/cuda/functions.h"
#include "job/cuda/launch.h"

// Around a wrapped call that is timed. If the first gives null, the second is left out. `name` must last.
struct caller *calls_enter(const struct driver_function *function, const char *name,
                           const uint64_t *arguments);
void calls_leave(struct caller *caller, bool has_succeeded);

// Null if it is unknown.
const struct call_site *calls_find_site(void);

// Asks CUPTI for the calls. Returns its error, or 0.
int calls_watch(const struct cupti *cupti, void *subscriber);

void calls_notice(uint32_t function, const struct cupti_call *call);

// All zeros if it is forgotten.
struct launch calls_recall(uint32_t correlation);

// That call waited so long for room in the device's queue. For one thread at a time.
void calls_count_held(uint32_t correlation, uint64_t time_ns);
