// The allocations that failed for want of memory.
#pragma once

#include "analysis/query/spec.h"
#include "analysis/site.h"

extern const struct table_spec refusals_table;

struct refusal_row {
    struct site key;
    struct place place;
    double size_bytes, count, time_s; // the size and time of the last
    double limit_bytes;               // from ulimit -v or -d; NaN for none
    double is_fatal;
    union cell stack;
    const char *gpu; // its UUID; null for the host
    uint32_t device, rank;
};

// The failure that the job seems to have ended of, or null.
const struct refusal_row *refusal_fatal(const struct sheet *refusals);
