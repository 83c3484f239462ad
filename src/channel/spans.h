// What libsonde exports for the NVTX probe.
//
// Regions for NVTX's ranges that are started and ended. Those may overlap, and end on any thread, so they
// stand outside the threads' trees: they have calls and times, and nothing is ever inside one.
#pragma once

#include "base/compiler.h"

#include <stdint.h>

// Returns what ends it; 0 if it is not recorded.
EXPORT uint64_t sonde_span_start(const char *name);

// Any number that is not that of an open span is ignored.
EXPORT void sonde_span_end(uint64_t id);
