// The code that runs between the ranks' last meeting and the call at which they wait longest.
//
// Samples have no order in time, so this goes by that of the lines in each function that leads to the call.
#pragma once

#include "analysis/analysis.h"

// By stack; the caller frees it. Null where that code cannot be told, or is too short to explain the wait.
bool *late_step_find(const struct analysis *analysis);
