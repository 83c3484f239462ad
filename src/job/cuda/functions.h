// The functions of the driver that are watched, and what each does. Their arguments are as in cuda.h.
#pragma once

#include "channel/gpu.h"

// Their order matters to function_gives_work and to the wrappers.
enum effect {
    EFFECT_NONE,
    EFFECT_KERNEL,     // (function, grid x, y, z, ...)
    EFFECT_KERNEL_EX,  // (struct driver_launch *, function, ...)
    EFFECT_GRAPH,      // (graph, ...)
    EFFECT_SIZED_WORK, // (target, source or value, size, ...)
    EFFECT_OTHER_WORK, // whose size is harder to read
    EFFECT_BEGIN_CAPTURE,
    EFFECT_END_CAPTURE,
    EFFECT_END_CONTEXT,      // perhaps
    EFFECT_RESET,            // (device): it ends a context too
    EFFECT_LOOK_UP,          // (name, function *, CUDA version, ...)
    EFFECT_ALLOCATE,         // (address *, bytes, ...)
    EFFECT_ALLOCATE_POOLED,  // the same
    EFFECT_ALLOCATE_MANAGED, // the same
    EFFECT_ALLOCATE_ROWS,    // (address *, pitch *, width, rows, ...)
    EFFECT_CREATE, // (handle *, bytes, struct driver_allocation *, ...): it counts once it is mapped
    EFFECT_MAP,    // (address, bytes, offset, handle, ...)
    EFFECT_UNMAP,  // (address, bytes)
    EFFECT_DROP,   // (handle)
    EFFECT_FREE,   // (address, ...)
};

struct driver_function {
    const char *pattern;
    enum effect effect;
    enum gpu_call_role role;
    bool is_timed;
};

// The name may have suffixes, as in cuMemcpyHtoD_v2_ptds. Null if it is not watched.
const struct driver_function *function_named(const char *name);

static inline bool function_gives_work(const struct driver_function *function)
{
    return function->effect >= EFFECT_KERNEL && function->effect <= EFFECT_OTHER_WORK;
}

struct work_kind {
    uint64_t hash; // the same for calls that give the same work, of about the same size
    uint64_t size; // in blocks, bytes or elements; 0 if it does not tell the time
};

struct work_kind function_work(const struct driver_function *function, const uint64_t *arguments);
