// What the host did while the GPUs worked, and while they did not. Largest first.
#pragma once

#include "analysis/analysis.h"

// The host's time in calls that wait for a GPU or copy.
struct sheet gpu_waits_sheet(const struct analysis *analysis);

// Where the threads that launch work were while their GPUs had none.
struct sheet gpu_idle_sheet(const struct analysis *analysis);

// The sums of all the work and all the calls, in one row.
struct sheet gpu_totals_sheet(const struct analysis *analysis);
