#include "hardware/nvidia/driver.h"

#include "hardware/nvidia/library.h"

#include <dlfcn.h>

#define AT(member) offsetof(struct driver, member)

static const struct library_function functions[] = {
    {"cuInit", AT(init), true},
    {"cuDriverGetVersion", AT(version), true},
    {"cuGetErrorString", AT(describe_error), true},
    {"cuDeviceGetCount", AT(device_count), true},
    {"cuDeviceGet", AT(device), true},
    {"cuDeviceGetName", AT(name), true},
    {"cuDeviceGetUuid_v2", AT(uuid)},
    {"cuDeviceGetUuid", AT(uuid), true},
    {"cuDeviceTotalMem_v2", AT(memory_bytes), true},
    {"cuDeviceGetAttribute", AT(attribute), true},
    {"cuCtxGetDevice", AT(current_device), true},
    {"cuCtxGetCurrent", AT(current_context)},
    {"cuCtxPushCurrent_v2", AT(push_context)},
    {"cuCtxPopCurrent_v2", AT(pop_context)},
    {"cuEventCreate", AT(new_event)},
    {"cuEventQuery", AT(ask_event)},
    {"cuEventDestroy_v2", AT(free_event)},
    {"cuCtxRecordEvent", AT(record_context)},
    {0},
};

const char *driver_load(struct driver *driver)
{
    void *handle = dlopen(DRIVER_LIBRARY, RTLD_LAZY);
    return handle ? library_bind(handle, functions, driver) : DRIVER_LIBRARY;
}
