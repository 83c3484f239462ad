// `sonde report` on COMPUTE_PROFILE logs, in place of a profile.
#pragma once

#include "output/report/views.h"

// The table is printed even if rows are malformed; those are named, and are an error.
struct error *gpu_logs_report(char **paths, enum format format, size_t row_limit);
