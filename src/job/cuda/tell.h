// The probe's way to the collector. With no agent in the process, it leads nowhere.
#pragma once

#include "base/compiler.h"
#include "channel/gpu.h"
#include "channel/probe.h"

// Null while nothing is recorded.
extern const struct probe_api *agent;

void tell_open(void);

// False if the channel is full.
bool tell(enum gpu_message message, uint32_t device, const void *body, size_t size);

// Something that could not be measured, in words for the user. `remedy` may be null.
PRINTF(3) void tell_note(const char *what, const char *remedy, const char *why_format, ...);
