#include "hardware/nvidia/nvml.h"

#include "hardware/nvidia/library.h"

#include <dlfcn.h>

#define AT(member) offsetof(struct nvml, member)

// The lists of processes are not the newest: in some drivers the entries of `_v3` have another size.
static const struct library_function functions[] = {
    {"nvmlInit_v2", AT(init), true},
    {"nvmlErrorString", AT(describe_error), true},
    {"nvmlSystemGetDriverVersion", AT(driver_version), true},
    {"nvmlDeviceGetCount_v2", AT(device_count), true},
    {"nvmlDeviceGetHandleByIndex_v2", AT(device), true},
    {"nvmlDeviceGetName", AT(name), true},
    {"nvmlDeviceGetUUID", AT(uuid), true},
    {"nvmlDeviceGetMemoryInfo_v2", AT(memory)},
    {"nvmlDeviceGetMemoryInfo", AT(old_memory)},
    {"nvmlSystemGetCudaDriverVersion", AT(cuda_version)},
    {"nvmlDeviceGetUtilizationRates", AT(utilisation)},
    {"nvmlDeviceGetPowerUsage", AT(power_mw)},
    {"nvmlDeviceGetEnforcedPowerLimit", AT(power_limit_mw)},
    {"nvmlDeviceGetTotalEnergyConsumption", AT(energy_mj)},
    {"nvmlDeviceGetCurrentClocksEventReasons", AT(throttle_reasons)},
    {"nvmlDeviceGetCurrentClocksThrottleReasons", AT(throttle_reasons)},
    {"nvmlDeviceGetClockInfo", AT(clock_mhz)},
    {"nvmlDeviceGetMaxClockInfo", AT(top_clock_mhz)},
    {"nvmlDeviceGetComputeRunningProcesses_v2", AT(processes[LIST_COMPUTE])},
    {"nvmlDeviceGetGraphicsRunningProcesses_v2", AT(processes[LIST_GRAPHICS])},
    {"nvmlDeviceGetMPSComputeRunningProcesses_v2", AT(processes[LIST_MPS])},
    {"nvmlDeviceGetComputeRunningProcesses", AT(old_processes[LIST_COMPUTE])},
    {"nvmlDeviceGetGraphicsRunningProcesses", AT(old_processes[LIST_GRAPHICS])},
    {"nvmlDeviceGetMaxMigDeviceCount", AT(instance_capacity)},
    {"nvmlDeviceGetMigDeviceHandleByIndex", AT(instance)},
    {"nvmlGpmQueryDeviceSupport", AT(has_metrics)},
    {"nvmlGpmSampleAlloc", AT(new_sample)},
    {"nvmlGpmSampleGet", AT(take_sample)},
    {"nvmlGpmMetricsGet", AT(compare_samples)},
    {0},
};

const char *nvml_load(struct nvml *nvml)
{
    void *handle = dlopen(NVML_LIBRARY, RTLD_LAZY);
    return handle ? library_bind(handle, functions, nvml) : NVML_LIBRARY;
}
