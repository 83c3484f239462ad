// What the collector finds out once in each poll, for all its jobs.
#pragma once

#include "base/moment.h"

struct survey {
    struct moment start; // of the collector
    uint64_t rounds, idle_threads, machine_used_kib;
    uint64_t machine_shared_kib; // in every tmpfs, and other shared memory
    uint64_t next_poll_ns;
    uint64_t missed_since_ns; // 0 unless this poll is far too late, as after a stop: when the last one was
};
