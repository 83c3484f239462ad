// The figures of `sonde time` that the kernel does not keep, and that so take polling.
#pragma once

#include "record/timing/timing.h"

#include <sys/types.h>

// Polls a child and its descendants until it ends, and returns when that was. It is left to be waited for.
uint64_t watch_job(pid_t job, bool wants_gpus, struct watched *watched);
