// When the collector polls next.
#pragma once

#include "core/budget.h"

#include <stdbool.h>

struct collector;

struct pace {
    uint64_t start_ns, polled_ns, next_ns;
    uint64_t cpu_us; // of all jobs, at the last poll
    uint32_t cores;  // that the collector may use
    bool has_many_records;
    struct budget polls; // the caller times them
};

struct pace pace_start(void);

// After a poll's first drain, which has all that came since the poll before.
void pace_see_drain(struct pace *pace, const struct collector *collector);

// After each poll.
void pace_plan(struct pace *pace, const struct collector *collector, uint64_t now_ns);
