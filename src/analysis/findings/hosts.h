// What the job had and used on each host.
#pragma once

#include "analysis/analysis.h"

struct host {
    uint32_t name; // string
    uint32_t ranks;
    const struct allocation *allocation; // or null
    double peak_bytes;                   // the sum of its ranks' peaks
    double limit_bytes;                  // NaN if unknown
};

struct hosts {
    struct table all;
    const struct host *fullest; // null if there is none
    double peak_cores;          // the most that any one rank wanted for long; a whole number
};

struct hosts *hosts_measure(const struct analysis *analysis, double stretch);
void hosts_free(struct hosts **hosts);

static inline bool host_is_nearly_full(const struct host *host)
{
    return host->peak_bytes >= 0.9 * host->limit_bytes;
}
