// What only the CUDA driver and runtime can tell. Nothing here creates a context.
#pragma once

#include "core/error.h"
#include "hardware/nvidia/driver.h"

// As the driver writes versions; 0 if no runtime is installed.
int runtime_version(void);

// Initialises the driver, with all the devices visible to this process.
struct error *properties_open(struct driver *driver);

// The driver's handle of the device with this UUID; negative if it has none.
int properties_find(const struct driver *driver, const char *uuid);
