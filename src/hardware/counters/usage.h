// The software events that the kernel accounts for anyway. Reading those needs no permission and no
// descriptor.
#pragma once

#include "hardware/counters/plan.h"

#include <linux/perf_event.h>

// By the number that perf has for each.
struct thread_usage {
    uint64_t of[PERF_COUNT_SW_PAGE_FAULTS_MAJ + 1];
    bool was_read;
};

bool usage_offers(const struct counter *counter);

// For a counter that is offered.
enum counter_problem usage_problem(const struct counter *counter);

// Brings those up to date that `wanted` has a bit for, and perhaps others.
void usage_read(struct thread_usage *usage, unsigned wanted);
