// The devices that the process can see.
#pragma once

#include "hardware/nvidia/cupti.h"
#include "hardware/nvidia/driver.h"

// Asks the driver about them, and tells the collector, the first time. The driver must be initialised.
void devices_survey(const struct driver *driver);

// Never null.
const char *device_name(uint32_t device);

// The share of a multiprocessor's warps that a kernel's blocks can fill, from 0 to 1; negative if unknown.
double device_occupancy(uint32_t device, const struct cupti_kernel *kernel);
