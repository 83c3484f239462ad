// The machine's GPUs, as NVML knows them.
#pragma once

#include "core/error.h"
#include "core/vec.h"
#include "hardware/nvidia/nvml.h"

#include <stdbool.h>

// A GPU, or one instance of a GPU that MIG has divided.
struct device {
    void *handle;
    uint32_t number; // of the GPU, as nvidia-smi counts
    char uuid[NVML_TEXT_BYTES], name[NVML_TEXT_BYTES];
};

struct inventory {
    struct nvml nvml;
    bool has_driver;
    VEC(struct device) devices; // without those that the user may not open
};

// It is no error to have no device. NVML is never shut down, which only takes time.
struct error *inventory_open(struct inventory *inventory);
void inventory_close(struct inventory *inventory);

// False if it is not known. As in nvidia-smi, `used` leaves out what the driver reserves, where it tells.
bool device_memory(const struct nvml *nvml, const struct device *device, struct nvml_memory *memory);

#define UNKNOWN_BYTES UINT64_MAX

typedef VEC(struct nvml_old_process) process_list;

// Replaces the list with those that have a context on the device. False if they are not known.
bool device_processes(const struct nvml *nvml, const struct device *device, process_list *processes);

// From the heap. Null if there is no such process here, as when the pid is that of a container's host.
char *device_process_name(uint32_t pid);
