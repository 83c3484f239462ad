// A process that polls NVML. A driver can take seconds to answer, hang or crash, and the collector must not.
#pragma once

#include "base/clock.h"
#include "record/devices/effort.h"

// One that has been silent for so long is stuck.
#define MONITOR_PATIENCE_NS (3 * NS_PER_S)

enum { MONITOR_MAX_PROCESSES = 192 };

// What is not known is all ones.
struct device_state {
    struct device device;
    uint32_t index, device_count;
    uint64_t time_ns; // CLOCK_MONOTONIC
    uint64_t total_bytes, used_bytes;
    uint64_t energy_mj, throttle_reasons;
    uint32_t percent, power_mw, power_limit_mw;
    uint32_t clock_mhz, top_clock_mhz; // of the multiprocessors
    struct effort effort;
    uint32_t process_count;
    struct nvml_old_process processes[MONITOR_MAX_PROCESSES];
};

// It starts as all zeros.
struct monitor {
    int pid, fd; // while it runs
    uint64_t heard_ns;
    char *trouble; // why it ended, unless that is for want of a GPU
};

void monitor_start(struct monitor *monitor);

// False if there is no new state. It never waits. The devices come in turn, and in order.
bool monitor_receive(struct monitor *monitor, struct device_state *state);

void monitor_stop(struct monitor *monitor);
