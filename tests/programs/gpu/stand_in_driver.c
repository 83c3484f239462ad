// build: cc -shared -fPIC -O1 {src} -o libcuda.so.1 -Wl,-soname,libcuda.so.1 -ldl
#include "base/clock.h"
#include "base/compiler.h"
#include "hardware/nvidia/driver.h"
#include "stand_in.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

void (*on_call)(const struct activity *activity, bool is_leaving);
void (*on_context)(uint32_t device);

static int numbers[64], count; // of the visible devices' UUIDs
static uint32_t current;
static _Atomic uint32_t last_correlation;
static uint64_t stream_ends_ns[64];

int cuInit(unsigned flags)
{
    (void)flags;
    char *list = getenv("CUDA_VISIBLE_DEVICES");
    for (; count < gpu_count() && (!list || *list); count++) {
        numbers[count] = list ? (int)strtol(list, &list, 10) : count + 100 * plays("mig");
        list += list && *list;
    }
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *tool = path && *path ? dlopen(path, RTLD_NOW) : NULL;
    if (tool)
        ((int (*)(void))dlsym(tool, "InitializeInjection"))();
    return 0;
}

int cuDriverGetVersion(int *version)
{
    *version = plays("cuda-12") ? 12040 : 13020;
    return 0;
}

int cuGetErrorString(int code, const char **text)
{
    *text = "unknown error";
    return code < 0;
}

int cuDeviceGetCount(int *found)
{
    *found = count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = numbers[ordinal];
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Stand-in");
    return device < 0;
}

int cuDeviceGetUuid(uint8_t *uuid, int device)
{
    memset(uuid, 0, 16);
    uuid[0] = (uint8_t)device;
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = 15ULL << 30;
    return device < 0;
}

// Those that occupancy depends on are an H100's, and any other is its own number.
int cuDeviceGetAttribute(int *value, enum driver_attribute attribute, int device)
{
    static const int values[128] = {
        [ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
        [ATTRIBUTE_WARP_SIZE] = 32,
        [ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048,
        [ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 65536,
        [ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = 233472,
        [ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR] = 32,
        [ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] = 1024,
    };
    *value = values[attribute] ? values[attribute] : (int)attribute;
    return device < 0;
}

void use_device(uint32_t device)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/context.%d.%d", getenv("STAND_IN_FOLDER"), numbers[device], getpid());
    close(creat(path, 0600));
    current = device;
    if (on_context)
        on_context(device);
}

static void call(struct activity activity, uint64_t duration_ns)
{
    activity.correlation = ++last_correlation;
    activity.device = current;
    if (on_call)
        on_call(&activity, false);
    uint64_t now_ns = clock_ns(CLOCK_REALTIME);
    activity.start_ns = MAX(now_ns, stream_ends_ns[activity.stream]);
    activity.end_ns = stream_ends_ns[activity.stream] = activity.start_ns + duration_ns;
    if (activity.function == LAUNCH && activity.start_ns > now_ns + NS_PER_MS && plays("full")) {
        activity.held_ns = activity.start_ns - now_ns;
        while (clock_ns(CLOCK_REALTIME) < activity.start_ns)
            continue;
    }
    for (size_t stream = 0; activity.function != LAUNCH && stream < COUNT_OF(stream_ends_ns); stream++)
        while (clock_ns(CLOCK_REALTIME) < stream_ends_ns[stream])
            continue;
    if (on_call)
        on_call(&activity, true);
}

void launch(const char *kernel, uint32_t blocks, uint32_t stream, uint64_t duration_ns)
{
    call((struct activity){LAUNCH, .stream = stream, .kernel = kernel, .blocks = blocks}, duration_ns);
}

void copy_to_device(uint64_t bytes, bool is_pinned, uint64_t duration_ns)
{
    call((struct activity){COPY, .bytes = bytes, .is_pinned = is_pinned}, duration_ns);
}

void synchronize(void)
{
    call((struct activity){SYNCHRONIZE}, 0);
}
