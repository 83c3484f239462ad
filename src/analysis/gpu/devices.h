// The GPUs that the job was given, and how they were used. No selection narrows these figures.
#pragma once

#include "analysis/analysis.h"

// Ordered by host and number. Each gauge has four keys, such as power_min_w, power_mean_w, and _max_ and
// _sd_.
struct sheet gpu_devices_sheet(const struct analysis *analysis);

// A row for each reading of each device.
struct sheet gpu_timeline_sheet(const struct analysis *analysis);

// Divides the run into `count` equal stretches, and gives the mean of one field of the timeline for one
// device in each; NaN where nothing was seen.
void gpu_trend(const struct analysis *analysis, const struct sheet *timeline, const char *uuid,
               const char *key, double *values, size_t count);
