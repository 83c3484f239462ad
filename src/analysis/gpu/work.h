// What ran on the GPUs and which lines asked for it. Largest first.
#pragma once

#include "analysis/analysis.h"

// A kernel's shape is that of its longest launch, and its line is the one that launched most of its time.
struct sheet gpu_kernels_sheet(const struct analysis *analysis);

// By direction and kind of host memory; memsets too.
struct sheet gpu_copies_sheet(const struct analysis *analysis);

// Each kernel or kind of copy, from each line.
struct sheet gpu_lines_sheet(const struct analysis *analysis);
