// A probe's way to the agent, and through it to the collector.
#pragma once

#include "base/compiler.h"
#include "channel/probe.h"

// Each library has its own. Null until probe_connect has found an agent that is recording.
extern const struct probe_api *probe_agent __attribute__((visibility("hidden")));

// The agent must have the first `api_bytes` of struct probe_api. It needs no heap and does not enter the
// loader, so it may be called at any time, and again. Returns whether `probe_agent` is set.
bool probe_connect(size_t api_bytes);

// Tells the user what could not be measured. `remedy` may be null. With no agent it does nothing.
PRINTF(3) void probe_note(const char *what, const char *remedy, const char *why_format, ...);
