// What ran on the GPUs and which lines asked for it, and what the host did meanwhile. Largest first.
#pragma once

#include "analysis/analysis.h"

// A kernel's shape is that of its longest launch, and its line is the one that launched most of its time.
struct sheet gpu_kernels_sheet(const struct analysis *analysis);

// By direction and kind of host memory; memsets too.
struct sheet gpu_copies_sheet(const struct analysis *analysis);

// Each kernel or kind of copy, from each line.
struct sheet gpu_lines_sheet(const struct analysis *analysis);

// The host's time in calls that wait for a GPU or copy.
struct sheet gpu_waits_sheet(const struct analysis *analysis);

// Where the threads that launch work were while their GPUs had none.
struct sheet gpu_idle_sheet(const struct analysis *analysis);

// One row.
struct sheet gpu_totals_sheet(const struct analysis *analysis);
