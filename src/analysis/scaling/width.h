// How many threads or child processes of a rank worked side by side.
#pragma once

#include "analysis/scaling/sharing.h"

// Of the rank that had most; at least 1. Helpers that hardly run do not count, nor does a main thread that
// only waits for its workers.
uint32_t width_measure(const struct sharing *sharing);
