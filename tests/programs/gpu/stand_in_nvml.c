// build: cc -shared -fPIC {src} -o libnvidia-ml.so.1
// With OLD it has only the functions of an old driver.
#include "base/clock.h"
#include "hardware/nvidia/nvml.h"
#include "stand_in.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

// A handle is the number of the UUID, plus 1. Those of MIG instances start at INSTANCES.
enum {
    UNSUPPORTED = 3,
    REFUSED = 4,
    NOT_FOUND = 6,
    INSTANCES = 100,
    STRANGER = 4194000,
    HOST_PIDS = 4000000
};
#define GIB (1ULL << 30)

static long number_of(void *handle)
{
    return (long)handle - 1;
}

static int unless_instance(void *handle)
{
    return number_of(handle) >= INSTANCES ? UNSUPPORTED : 0;
}

int nvmlInit_v2(void)
{
    if (plays("crash"))
        raise(SIGSEGV);
    while (plays("hang"))
        pause();
    return plays("unloaded") ? NVML_HAS_NO_DRIVER : plays("mismatch") ? 18 : 0;
}

const char *nvmlErrorString(int code)
{
    return code == 18 ? "Driver/library version mismatch" : "Unknown Error";
}

int nvmlSystemGetDriverVersion(char *text, unsigned size)
{
    return snprintf(text, size, "999.1") < 0;
}

int nvmlSystemGetCudaDriverVersion(int *version)
{
    *version = 13020;
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = (unsigned)gpu_count();
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **handle)
{
    *handle = (void *)(index + 1L);
    return plays("forbidden") && index == 0 ? REFUSED : 0;
}

int nvmlDeviceGetName(void *handle, char *text, unsigned size)
{
    return snprintf(text, size, "Stand-in%s", unless_instance(handle) ? " MIG" : "") < 0;
}

int nvmlDeviceGetUUID(void *handle, char *text, unsigned size)
{
    return snprintf(text, size, "%s-%02lx000000-0000-0000-0000-000000000000",
                    unless_instance(handle) ? "MIG" : "GPU", number_of(handle)) < 0;
}

// Each process holds 1 GiB, but a stranger 3.
static unsigned list(void *handle, struct nvml_old_process *processes, uint64_t *used)
{
    unsigned count = 0;
    if (plays("stranger"))
        processes[count++] = (struct nvml_old_process){STRANGER, 3 * GIB};
    DIR *folder = opendir(getenv("STAND_IN_FOLDER"));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char *rest;
        if (strncmp(entry->d_name, "context.", 8) != 0 ||
            strtol(entry->d_name + 8, &rest, 10) != number_of(handle))
            continue;
        int pid = (int)strtol(rest + 1, NULL, 10);
        if (kill(pid, 0) == 0)
            processes[count++] = (struct nvml_old_process){pid + (plays("host-pids") ? HOST_PIDS : 0), GIB};
    }
    if (folder)
        closedir(folder);
    *used = (count + 2 * plays("stranger")) * GIB;
    return count;
}

static uint64_t used_bytes(void *handle)
{
    uint64_t used;
    list(handle, (struct nvml_old_process[64]){0}, &used);
    return used;
}

int nvmlDeviceGetMemoryInfo(void *handle, struct nvml_old_memory *memory)
{
    *memory = (struct nvml_old_memory){16 * GIB, 15 * GIB - used_bytes(handle), used_bytes(handle) + GIB};
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses(void *handle, unsigned *count, struct nvml_old_process *processes)
{
    *count = list(handle, processes, &(uint64_t){0});
    return 0;
}

int nvmlDeviceGetUtilizationRates(void *handle, struct nvml_utilisation *use)
{
    use->gpu_percent = used_bytes(handle) ? 80 : 0;
    return unless_instance(handle);
}

int nvmlDeviceGetPowerUsage(void *handle, unsigned *power)
{
    *power = 200000;
    return unless_instance(handle);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *handle, uint64_t *reasons)
{
    *reasons = plays("hot") ? THROTTLE_SOFTWARE_THERMAL : 1;
    return unless_instance(handle);
}

#ifndef OLD
int nvmlDeviceGetClockInfo(void *handle, int clock, unsigned *rate)
{
    *rate = clock == NVML_MULTIPROCESSOR_CLOCK && plays("hot") ? 1200 : 2000;
    return unless_instance(handle);
}

int nvmlDeviceGetMaxClockInfo(void *handle, int clock, unsigned *rate)
{
    *rate = clock == NVML_MULTIPROCESSOR_CLOCK ? 2000 : 3000;
    return unless_instance(handle);
}

int nvmlDeviceGetMemoryInfo_v2(void *handle, struct nvml_memory *memory)
{
    uint32_t version = memory->version;
    *memory = (struct nvml_memory){version, 16 * GIB, GIB, 15 * GIB - used_bytes(handle), used_bytes(handle)};
    return version != NVML_MEMORY_VERSION;
}

static int list_all(void *handle, unsigned *count, struct nvml_process *processes)
{
    struct nvml_old_process found[64];
    *count = list(handle, found, &(uint64_t){0});
    for (unsigned i = 0; i < *count; i++)
        processes[i] = (struct nvml_process){found[i].pid, found[i].memory_bytes};
    return 0;
}

// With a server of MPS, whose pid is in STAND_IN_MPS, every other process is its client.
int nvmlDeviceGetComputeRunningProcesses_v2(void *handle, unsigned *count, struct nvml_process *processes)
{
    const char *server = getenv("STAND_IN_MPS");
    if (!server)
        return list_all(handle, count, processes);
    *processes = (struct nvml_process){strtoul(server, NULL, 10), 30 << 20};
    *count = 1;
    return 0;
}

int nvmlDeviceGetMPSComputeRunningProcesses_v2(void *handle, unsigned *count, struct nvml_process *processes)
{
    *count = 0;
    return getenv("STAND_IN_MPS") ? list_all(handle, count, processes) : 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void *handle, uint64_t *energy)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *energy = (uint64_t)(200000 * now.tv_sec + now.tv_nsec / 5000);
    return unless_instance(handle);
}

// It has metrics only if it plays "hard", "easy" or "integers".
int nvmlGpmQueryDeviceSupport(void *handle, struct nvml_support *support)
{
    support->is_supported = plays("hard") || plays("easy") || plays("integers");
    return unless_instance(handle);
}

// If it plays "briefly", the parts work only from 0.33 to 0.93 of each second of CLOCK_MONOTONIC.
static double share_at_work(const uint64_t *from_ns, const uint64_t *to_ns)
{
    double at_work = 0, count = 0;
    for (uint64_t ms = *from_ns / 1000000; ms < *to_ns / 1000000; ms++, count++)
        at_work += ms % 1000 >= 330 && ms % 1000 < 930;
    return plays("briefly") ? at_work / count : 1;
}

int nvmlGpmSampleAlloc(void **sample)
{
    *sample = malloc(sizeof(uint64_t));
    return 0;
}

int nvmlGpmSampleGet(void *handle, void *sample)
{
    *(uint64_t *)sample = clock_ns(CLOCK_MONOTONIC);
    return unless_instance(handle);
}

int nvmlGpmMetricsGet(struct nvml_comparison *asked)
{
    static const double values[64] = {[METRIC_MULTIPROCESSORS] = 90,
                                      [METRIC_OCCUPANCY] = 40,
                                      [METRIC_TENSOR] = 2,
                                      [METRIC_FP32] = 10,
                                      [METRIC_MEMORY_BANDWIDTH] = 70,
                                      [METRIC_PCIE_SENT] = 24,
                                      [METRIC_PCIE_RECEIVED] = 1000};
    for (struct nvml_metric *metric = asked->metrics; metric < asked->metrics + asked->count; metric++) {
        bool is_low = plays("easy") || (plays("integers") && metric->id != METRIC_MULTIPROCESSORS);
        metric->value = values[metric->id] / (is_low ? 20 : 1) * share_at_work(asked->earlier, asked->later);
        metric->error = metric->id >= METRIC_NVLINK_RECEIVED ? UNSUPPORTED : 0;
    }
    return asked->version != NVML_GPM_VERSION || asked->earlier == asked->later;
}

int nvmlDeviceGetMaxMigDeviceCount(void *handle, unsigned *count)
{
    *count = 7;
    return unless_instance(handle);
}

int nvmlDeviceGetMigDeviceHandleByIndex(void *handle, unsigned index, void **instance)
{
    *instance = (void *)(INSTANCES + index + 1L);
    return plays("mig") && number_of(handle) == 0 && index < 2 ? 0 : NOT_FOUND;
}
#endif
