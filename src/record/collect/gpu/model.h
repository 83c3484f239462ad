// What the collector keeps about the host's GPUs, and about the processes whose CUDA probe it has heard from.
#pragma once

#include "channel/gpu.h"
#include "profile/profile.h"
#include "record/collect/allowance.h"
#include "record/collect/gpu/coverage.h"
#include "record/collect/memory/snapshot.h"
#include "record/devices/monitor.h"

struct collector;
struct job;
struct live_process;

// The polls of one device since its last reading.
struct gauges {
    struct gpu_reading reading;
    double percent_ns, memory_kib_ns, power_mw_ns;
    uint64_t start_ns, end_ns;
};

struct live_gpu {
    char uuid[NVML_TEXT_BYTES];
    struct gpu row, written_row;
    bool is_given;
    struct gauges gauges;
    uint64_t energy_mj; // the device's own count; with the next two, as last polled
    uint32_t power_mw, others;
    struct coverage busy; // by all the ranks of the host
};

struct work_names {
    uint32_t name, stack;
    bool is_collective;
};

struct idle_place {
    uint32_t thread, stack, state;
};

// A thread was seen here. Whether its GPUs were idle just then is known a moment later.
struct sighting {
    uint64_t time_ns, weight_ns;
    struct idle_place place;
};

// Sightings at one place, while the GPUs were idle, that are yet to be saved.
struct idle_stay {
    struct idle_place place;
    uint32_t step; // of time, about as long as a slice; 0 while there are too many rows to keep those apart
    uint64_t weight_us, first_us, last_us;
};

struct gpu_holder {
    uint64_t site; // as in struct gpu_memory
    const struct live_gpu *gpu;
    uint64_t bytes;
    uint32_t stack;
};

// What the processes of one rank hold on one device.
struct gpu_holdings {
    struct job *job;
    const struct live_gpu *gpu;
    uint64_t bytes, peak_bytes;
    uint64_t risen_ns; // when it reached a peak that is not yet in `peak`; else 0
    struct snapshot peak, written;
    bool is_peak_written;
};

struct gpu_trace {
    struct job *job;
    uint32_t image, pid, process; // the last is its row
    bool has_ended, is_closed;
    struct live_gpu *devices[GPU_MAX_DEVICES]; // as its CUDA counts
    VEC(struct live_gpu *) used;
    VEC(struct work_names) works; // by key
    uint32_t tallies_seen;        // of the profile's
    struct table lanes, holders;
    uint32_t refusals;

    struct table launchers; // tids; the first is the one whose waits count
    VEC(struct sighting) sightings;
    struct table idle;
    struct allowance idle_allowance;
    uint64_t looked_ns;
};

struct gpus {
    struct monitor monitor;
    VEC(struct live_gpu *) devices;
    VEC(struct device) listed; // by NVML, in its order
    bool is_listed;
    VEC(uint32_t) placed_jobs; // those whose visible devices are known
    VEC(struct gpu_trace *) traces;
    VEC(struct gpu_holdings) holdings;

    // The timeline's detail.
    uint64_t span_rows, grain_ns, grain_since_ns;
};

static inline bool gpu_trace_uses(const struct gpu_trace *trace, const struct live_gpu *gpu)
{
    VEC_EACH (used, &trace->used)
        if (*used == gpu)
            return true;
    return false;
}

// The one with this UUID, which is added if it is new.
struct live_gpu *gpus_find(struct gpus *gpus, struct profile *profile, const char *uuid);
