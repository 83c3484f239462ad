// Which device is which: NVML and CUDA number them differently, and agree only on UUIDs.
#pragma once

#include "record/devices/inventory.h"

// As NVML writes one, without the "GPU-" or "MIG-" before it.
struct uuid_text {
    char text[37];
};

struct uuid_text uuid_from_bytes(const uint8_t bytes[16]);

// What follows "GPU-" or "MIG-".
const char *uuid_digits(const char *uuid);

// Sets a flag for each of the devices that CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER, which may be null, let
// a process see. CUDA counts different models by their speed, so among those a number picks none.
void devices_mark_visible(const struct device *devices, size_t count, const char *list, const char *order,
                          bool *is_visible);
