#include "job/cuda/devices.h"

#include "job/cuda/tell.h"

#include <stdatomic.h>

// What one multiprocessor has.
enum limit { MAJOR, MINOR, WARP, THREADS, REGISTERS, SHARED_BYTES, BLOCKS, RESERVED_BYTES, LIMITS };

static const enum driver_attribute attributes[LIMITS] = {
    [MAJOR] = ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
    [MINOR] = ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
    [WARP] = ATTRIBUTE_WARP_SIZE,
    [THREADS] = ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
    [REGISTERS] = ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR,
    [SHARED_BYTES] = ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
    [BLOCKS] = ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR,
    [RESERVED_BYTES] = ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
};

static struct device {
    struct gpu_device identity;
    int limits[LIMITS];
    _Atomic bool has_limits;
} devices[GPU_MAX_DEVICES];

static void survey(const struct driver *driver, int ordinal)
{
    struct device *device = &devices[ordinal];
    int handle, errors = 0;
    if (driver->device(&handle, ordinal) != 0 || driver->uuid(device->identity.uuid, handle) != 0)
        return;
    driver->name(device->identity.name, sizeof device->identity.name - 1, handle);
    driver->memory_bytes(&device->identity.memory_bytes, handle);
    tell(GPU_MESSAGE_DEVICE, (uint32_t)ordinal, &device->identity, sizeof device->identity);
    for (int i = 0; i < LIMITS; i++)
        errors += driver->attribute(&device->limits[i], attributes[i], handle) != 0;
    device->has_limits = !errors && device->limits[WARP] > 0 && device->limits[THREADS] > 0;
}

void devices_survey(const struct driver *driver)
{
    static atomic_bool is_done;
    int count = 0;
    if (!is_done && driver->device_count(&count) == 0)
        for (int ordinal = 0; ordinal < MIN(count, GPU_MAX_DEVICES); ordinal++)
            survey(driver, ordinal);
    is_done = count > 0;
}

const char *device_name(uint32_t device)
{
    return device < GPU_MAX_DEVICES ? devices[device].identity.name : "";
}

static uint64_t units_in(uint64_t amount, uint64_t unit)
{
    return (amount + unit - 1) / unit;
}

// Registers go to warps, in units of 256, from the file of one of the multiprocessor's schedulers.
double device_occupancy(uint32_t device, const struct cupti_kernel *kernel)
{
    uint64_t threads = (uint64_t)kernel->block[0] * kernel->block[1] * kernel->block[2];
    if (device >= GPU_MAX_DEVICES || !devices[device].has_limits || !threads)
        return -1;
    const int *limits = devices[device].limits;
    uint64_t warp = (uint64_t)limits[WARP], warps = units_in(threads, warp);
    uint64_t blocks = MIN((uint64_t)limits[BLOCKS], (uint64_t)limits[THREADS] / warp / warps);

    uint64_t schedulers = limits[MAJOR] == 6 && !limits[MINOR] ? 2 : 4;
    uint64_t registers = units_in(kernel->registers * warp, 256) * 256;
    if (registers)
        blocks = MIN(blocks, (uint64_t)limits[REGISTERS] / schedulers / registers * schedulers / warps);

    uint64_t unit = limits[MAJOR] >= 8 ? 128 : 256;
    uint64_t shared =
        (uint64_t)limits[RESERVED_BYTES] + kernel->static_shared_bytes + kernel->dynamic_shared_bytes;
    if (shared)
        blocks = MIN(blocks, (uint64_t)limits[SHARED_BYTES] / (units_in(shared, unit) * unit));
    return (double)(blocks * warps * warp) / limits[THREADS];
}
