// The GPU trace's messages to the collector. With no agent in the process, they go nowhere.
#pragma once

#include "channel/gpu.h"
#include "job/probe/link.h"

// False if the channel is full.
bool tell(enum gpu_message message, uint32_t device, const void *body, size_t size);
