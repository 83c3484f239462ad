// What each call site holds of the devices' memory.
#pragma once

#include "hardware/nvidia/driver.h"
#include "job/cuda/functions.h"

// After a call that asked for some.
void memory_notice(const struct driver *driver, enum effect effect, const uint64_t *arguments, int result);

// Before a call that gives some back.
void memory_release(enum effect effect, const uint64_t *arguments);

// After the device's primary context has been reset.
void memory_reset(int device);
