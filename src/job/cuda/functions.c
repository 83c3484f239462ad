#include "job/cuda/functions.h"

#include "base/compiler.h"
#include "base/hash.h"
#include "hardware/nvidia/driver.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

// The first that fits holds.
static const struct driver_function functions[] = {
    {"cuLaunchKernel", EFFECT_KERNEL, CALL_LAUNCH, true},
    {"cuLaunchCooperativeKernel", EFFECT_KERNEL, CALL_LAUNCH, true},
    {"cuLaunchKernelEx", EFFECT_KERNEL_EX, CALL_LAUNCH, true},
    {"cuLaunch*Kernel*", EFFECT_OTHER_WORK, CALL_LAUNCH, true},
    {"cuLaunchGrid*", EFFECT_OTHER_WORK, CALL_LAUNCH, true},
    {"cuGraphLaunch", EFFECT_GRAPH, CALL_LAUNCH, true},
    {"cuMemsetD2D*", EFFECT_OTHER_WORK, CALL_LAUNCH, true},
    {"cuMemset*", EFFECT_SIZED_WORK, CALL_LAUNCH, true},
    {"cuMemcpy", EFFECT_SIZED_WORK, CALL_COPY, true},
    {"cuMemcpyAsync", EFFECT_SIZED_WORK, CALL_COPY, true},
    {"cuMemcpy[DH]to[DH]*", EFFECT_SIZED_WORK, CALL_COPY, true},
    {"cuMemcpy*", EFFECT_OTHER_WORK, CALL_COPY, true},
    {"cu*Synchronize", EFFECT_NONE, CALL_WAIT, true},
    // These three wait for all the work before them.
    {"cuMemFree", EFFECT_FREE, CALL_WAIT, true},
    {"cuMemFreeHost", EFFECT_NONE, CALL_WAIT, true},
    {"cuMemHostUnregister", EFFECT_NONE, CALL_WAIT, true},

    {"cuMemFreeAsync", EFFECT_FREE},
    {"cuMemAlloc", EFFECT_ALLOCATE},
    {"cuMemAlloc*Async", EFFECT_ALLOCATE_POOLED},
    {"cuMemAllocManaged", EFFECT_ALLOCATE_MANAGED},
    {"cuMemAllocPitch", EFFECT_ALLOCATE_ROWS},
    {"cuMemCreate", EFFECT_CREATE},
    {"cuMemRelease", EFFECT_DROP},
    {"cuMemMap", EFFECT_MAP},
    {"cuMemUnmap", EFFECT_UNMAP},
    {"cuStreamBeginCapture*", EFFECT_BEGIN_CAPTURE},
    {"cuStreamEndCapture", EFFECT_END_CAPTURE},
    {"cu*CtxDestroy", EFFECT_END_CONTEXT},
    {"cuDevicePrimaryCtxRelease", EFFECT_END_CONTEXT},
    {"cuDevicePrimaryCtxReset", EFFECT_RESET},
    {"cuGetProcAddress", EFFECT_LOOK_UP},
};

const struct driver_function *function_named(const char *name)
{
    char stem[64];
    (void)snprintf(stem, sizeof stem, "%.*s", (int)strcspn(name, "_"), name);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (fnmatch(functions[i].pattern, stem, 0) == 0)
            return &functions[i];
    return NULL;
}

// Its first bits, so that sizes that keep changing have few classes.
static uint64_t rounded(uint64_t size, int bits)
{
    int spare_bits = MAX(64 - __builtin_clzll(size | 1) - bits, 0);
    return size >> spare_bits << spare_bits;
}

// The blocks of a small grid all run at once, so their number matters less.
static struct work_kind kernel_work(uint64_t kernel, uint32_t x, uint32_t y, uint32_t z)
{
    uint64_t blocks = (uint64_t)x * y * z;
    bool is_small = blocks < 128;
    return (struct work_kind){hash_mix(hash_mix(0, kernel), rounded(blocks, is_small ? 1 : 3)),
                              is_small ? 0 : blocks};
}

struct work_kind function_work(const struct driver_function *function, const uint64_t *arguments)
{
    const struct driver_launch *launch = (const struct driver_launch *)arguments[0];
    switch (function->effect) {
    case EFFECT_KERNEL:
        return kernel_work(arguments[0], (uint32_t)arguments[1], (uint32_t)arguments[2],
                           (uint32_t)arguments[3]);
    case EFFECT_KERNEL_EX:
        return launch ? kernel_work(arguments[1], launch->grid[0], launch->grid[1], launch->grid[2])
                      : (struct work_kind){0};
    case EFFECT_GRAPH:
        return (struct work_kind){arguments[0]};
    case EFFECT_SIZED_WORK:
        return (struct work_kind){rounded(arguments[2], 3), arguments[2]};
    default:
        return (struct work_kind){0};
    }
}
