// What the collector finds out once in each poll, for all its jobs.
#pragma once

#include "base/moment.h"

struct survey {
    struct moment start; // of the collector
    uint64_t rounds, idle_threads, machine_used_kib;
    uint64_t machine_shared_kib, first_shared_kib; // in tmpfs and shared memory: now, and at the start
    uint64_t missed_since_ns; // 0 unless this poll is far too late, as after a stop: when the last one was
};
