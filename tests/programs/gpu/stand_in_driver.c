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
void (*on_migration)(uint64_t bytes);
bool is_gate_closed;

// As the CUDA runtime does, the job asks for the functions that it calls. If it plays "private", it copies in
// another way.
static struct {
    int (*launch)(const char *kernel, uint32_t x, uint32_t y, uint32_t z, uint32_t stream,
                  uint64_t duration_ns);
    int (*copy)(uint64_t is_pinned, uint64_t duration_ns, uint64_t bytes);
    int (*synchronize)(void);
    int (*allocate)(uint64_t *address, uint64_t bytes),
        (*allocate_managed)(uint64_t *address, uint64_t bytes);
    int (*release)(uint64_t address);
    int (*create)(uint64_t *handle, uint64_t bytes, const struct driver_allocation *asked);
    int (*map)(uint64_t address, uint64_t bytes, uint64_t offset, uint64_t handle);
    int (*reset)(int device);
} runtime;

static void start_runtime(void);

static int numbers[64], count; // of the visible devices' UUIDs
static uint32_t current;
static _Atomic uint32_t last_correlation;
static uint64_t stream_ends_ns[64];

int cuInit(unsigned flags)
{
    (void)flags;
    start_runtime();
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
    if (!on_call) // each attachment of CUPTI counts afresh
        last_correlation = 0;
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

int cuCtxGetDevice(int *device)
{
    struct activity activity = {CURRENT_DEVICE};
    for (int is_leaving = 0; is_leaving < 2 && on_call; is_leaving++)
        on_call(&activity, is_leaving);
    *device = (int)current;
    return 0;
}

bool is_idle(void)
{
    for (size_t stream = 0; stream < COUNT_OF(stream_ends_ns); stream++)
        if (clock_ns(CLOCK_REALTIME) < stream_ends_ns[stream])
            return false;
    return !is_gate_closed;
}

int cuEventQuery(void)
{
    return is_idle() ? 0 : DRIVER_NOT_READY;
}

int cuCtxGetCurrent(void **context)
{
    *context = &current;
    return 0;
}

#define DOES_NOTHING(name) \
    int name(void)         \
    {                      \
        return 0;          \
    }
DOES_NOTHING(cuCtxPushCurrent_v2)
DOES_NOTHING(cuCtxPopCurrent_v2)
DOES_NOTHING(cuEventCreate)
DOES_NOTHING(cuEventDestroy_v2)
DOES_NOTHING(cuCtxRecordEvent)
DOES_NOTHING(cuDevicePrimaryCtxRetain)

static int launch_kernel(const char *kernel, uint32_t x, uint32_t y, uint32_t z, uint32_t stream,
                         uint64_t duration_ns)
{
    call((struct activity){LAUNCH, .stream = stream, .kernel = kernel, .blocks = x * y * z}, duration_ns);
    return 0;
}

static int copy_bytes(uint64_t is_pinned, uint64_t duration_ns, uint64_t bytes)
{
    call((struct activity){COPY, .bytes = bytes, .is_pinned = is_pinned}, duration_ns);
    return 0;
}

static int wait_for_all(void)
{
    call((struct activity){SYNCHRONIZE}, 0);
    return 0;
}

static uint64_t sizes[4096], used_bytes; // an address is an index plus 1

static int take_memory(uint64_t *address, uint64_t bytes)
{
    if (used_bytes + bytes > 15ULL << 30)
        return DRIVER_OUT_OF_MEMORY;
    for (*address = 1; sizes[*address - 1]; ++*address)
        continue;
    used_bytes += sizes[*address - 1] = bytes;
    return 0;
}

static int take_managed_memory(uint64_t *address, uint64_t bytes)
{
    *address = bytes;
    return 0;
}

static int give_memory_back(uint64_t address)
{
    used_bytes -= sizes[address - 1];
    sizes[address - 1] = 0;
    return 0;
}

static int create_memory(uint64_t *handle)
{
    static uint64_t last;
    *handle = ++last;
    return 0;
}

static DOES_NOTHING(map_memory) static DOES_NOTHING(reset_device)

    static const struct {
    const char *name;
    void *function, *slot;
} functions[] = {
    {"cuLaunchKernel", launch_kernel, &runtime.launch},
    {"cuMemcpyHtoD", copy_bytes, &runtime.copy},
    {"cuCtxSynchronize", wait_for_all, &runtime.synchronize},
    {"cuMemAlloc", take_memory, &runtime.allocate},
    {"cuMemAllocManaged", take_managed_memory, &runtime.allocate_managed},
    {"cuMemFree", give_memory_back, &runtime.release},
    {"cuMemCreate", create_memory, &runtime.create},
    {"cuMemMap", map_memory, &runtime.map},
    {"cuDevicePrimaryCtxReset", reset_device, &runtime.reset},
};

int cuGetProcAddress_v2(const char *name, void **function, int version)
{
    *function = NULL;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        *function = strcmp(name, functions[i].name) == 0 ? functions[i].function : *function;
    return !*function || !version;
}

static void start_runtime(void)
{
    int (*look_up)(const char *, void **, int) =
        dlsym(dlopen(DRIVER_LIBRARY, RTLD_LAZY), "cuGetProcAddress_v2");
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        look_up(functions[i].name, functions[i].slot, plays("cuda-14") ? 14000 : 13000);
}

void launch(const char *kernel, uint32_t blocks, uint32_t stream, uint64_t duration_ns)
{
    runtime.launch(kernel, blocks, 1, 1, stream, duration_ns);
}

void copy_to_device(uint64_t bytes, bool is_pinned, uint64_t duration_ns)
{
    (plays("private") ? copy_bytes : runtime.copy)(is_pinned, duration_ns, bytes);
}

void synchronize(void)
{
    runtime.synchronize();
}

uint64_t allocate(uint64_t bytes)
{
    uint64_t address = 0;
    runtime.allocate(&address, bytes);
    return address;
}

void release(uint64_t address)
{
    runtime.release(address);
}

uint64_t create(uint64_t bytes, bool is_on_device)
{
    uint64_t handle;
    runtime.create(&handle, bytes, &(struct driver_allocation){.place = DRIVER_ON_DEVICE + !is_on_device});
    return handle;
}

void map(uint64_t address, uint64_t bytes, uint64_t handle)
{
    runtime.map(address, bytes, 0, handle);
}

void reset(void)
{
    runtime.reset((int)current);
}

void migrate(uint64_t bytes)
{
    runtime.allocate_managed(&(uint64_t){0}, bytes);
    if (on_migration)
        on_migration(bytes);
}
