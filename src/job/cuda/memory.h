// What each call site holds of the devices' memory.
#pragma once

#include "hardware/nvidia/driver.h"
#include "job/cuda/functions.h"

// After a call that asked for some.
void memory_notice(const struct driver *driver, enum effect effect, const uint64_t *arguments, int result);

// The blocks that lie end to end from `address`, until they have so many bytes.
void memory_release(uint64_t address, uint64_t bytes);
