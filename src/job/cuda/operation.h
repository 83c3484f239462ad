// A kernel, copy or memset that has run, whichever of CUPTI's records told of it.
#pragma once

#include "channel/gpu.h"
#include "job/cuda/calls.h"

struct operation {
    enum gpu_work_kind kind;
    const char *name;          // a kernel's symbol, or what is copied
    uint64_t start_ns, end_ns; // on CUPTI's clock; both 0 if it had not ended
    uint32_t device, context, stream;
    struct launch launch;

    const struct cupti_kernel *kernel; // or null
    const struct cupti_copy *copy;     // or null; also for a memset
    enum gpu_host_memory host_memory;
};
