// Who held the GPUs' memory. Of each rank's devices, the one on which it held most is taken.
#pragma once

#include "analysis/memory/lines.h"

// As memory_lines_table: when an allocation failed and the job ended of that, or else at each rank's peak.
extern const struct table_spec gpu_memory_table;
