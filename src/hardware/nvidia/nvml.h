// The part of NVML, the driver's management library, that sonde uses.
#pragma once

#include <stdint.h>

#define NVML_LIBRARY "libnvidia-ml.so.1"

enum {
    NVML_NEEDS_MORE_ROOM = 7,
    NVML_HAS_NO_DRIVER = 9,
    NVML_TEXT_BYTES = 96,
    NVML_MEMORY_VERSION = 0x02000028,
    NVML_MULTIPROCESSOR_CLOCK = 1,
};

enum nvml_throttle_reason {
    THROTTLE_POWER_CAP = 0x4,
    THROTTLE_HARDWARE = 0x8,
    THROTTLE_SOFTWARE_THERMAL = 0x20,
    THROTTLE_HARDWARE_THERMAL = 0x40,
    THROTTLE_POWER_BRAKE = 0x80,
    THROTTLE_ANY = 0xec, // the other bits tell of an idle device, or of clocks that were asked for
};

// `used` takes in what the driver reserves for itself.
struct nvml_old_memory {
    uint64_t total, free, used;
};

struct nvml_memory {
    uint32_t version;
    uint64_t total, reserved, free, used;
};

struct nvml_utilisation {
    uint32_t gpu_percent, memory_percent;
};

// Memory that is not known is all ones.
struct nvml_old_process {
    uint32_t pid;
    uint64_t memory_bytes;
};

struct nvml_process {
    uint32_t pid;
    uint64_t memory_bytes;
    uint32_t gpu_instance, compute_instance;
};

// The clients of MPS, which lets several processes share a device, are in their own list alone.
enum nvml_process_list { LIST_COMPUTE, LIST_GRAPHICS, LIST_MPS, PROCESS_LISTS };

enum { NVML_GPM_VERSION = 1, NVML_MOST_METRICS = 333 };

// The first six are percentages, and the rest are in MiB each second.
enum nvml_metric_id {
    METRIC_MULTIPROCESSORS = 2,
    METRIC_OCCUPANCY = 3,
    METRIC_TENSOR = 5,
    METRIC_MEMORY_BANDWIDTH = 10,
    METRIC_FP64 = 11,
    METRIC_FP32 = 12,
    METRIC_PCIE_SENT = 20,
    METRIC_PCIE_RECEIVED = 21,
    METRIC_NVLINK_RECEIVED = 60,
    METRIC_NVLINK_SENT = 61,
};

struct nvml_support {
    uint32_t version, is_supported;
};

struct nvml_metric {
    uint32_t id, error;
    double value;
    const char *texts[3];
};

// NVIDIA's array grows from release to release, with no change of version. Only `count` entries are used.
struct nvml_comparison {
    uint32_t version, count;
    void *earlier, *later;
    struct nvml_metric metrics[NVML_MOST_METRICS];
};

// Each returns zero, or an error code. Those from `memory` on may be null.
struct nvml {
    int (*init)(void);
    const char *(*describe_error)(int code);
    int (*driver_version)(char *text, unsigned size);
    int (*device_count)(unsigned *count);
    int (*device)(unsigned index, void **device);
    int (*name)(void *device, char *text, unsigned size);
    int (*uuid)(void *device, char *text, unsigned size);

    int (*memory)(void *device, struct nvml_memory *memory);
    int (*old_memory)(void *device, struct nvml_old_memory *memory);
    int (*cuda_version)(int *version);
    int (*utilisation)(void *device, struct nvml_utilisation *utilisation);
    int (*power_mw)(void *device, unsigned *power);
    int (*power_limit_mw)(void *device, unsigned *power);
    int (*energy_mj)(void *device, uint64_t *energy);
    int (*throttle_reasons)(void *device, uint64_t *reasons);
    int (*clock_mhz)(void *device, int clock, unsigned *rate);
    int (*top_clock_mhz)(void *device, int clock, unsigned *rate);
    int (*processes[PROCESS_LISTS])(void *device, unsigned *count, void *entries);
    int (*old_processes[PROCESS_LISTS])(void *device, unsigned *count, void *entries);
    int (*instance_capacity)(void *device, unsigned *count);
    int (*instance)(void *device, unsigned index, void **instance);
    int (*has_metrics)(void *device, struct nvml_support *support);
    int (*new_sample)(void **sample);
    int (*take_sample)(void *device, void *sample);
    int (*compare_samples)(struct nvml_comparison *comparison);
};

// Returns null, or what is missing.
const char *nvml_load(struct nvml *nvml);
