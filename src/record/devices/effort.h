// How hard a GPU's parts work, from NVML's performance monitoring (GPM), which came with Hopper.
#pragma once

#include "profile/gpu_rows.h"
#include "record/devices/inventory.h"

// Over the time since the one before.
struct effort {
    uint64_t span_ns; // 0 if there is none
    double percents[GPU_PARTS];
    double pcie_bytes_per_s, nvlink_bytes_per_s; // both ways together
};

// One device's. It starts as all zeros.
struct effort_meter {
    void *samples[2]; // the earlier first
    uint64_t sampled_ns;
    bool has_failed;
};

struct effort effort_read(const struct nvml *nvml, void *device, struct effort_meter *meter);
