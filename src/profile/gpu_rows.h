// The facts about GPUs, by the rules of rows.h. A device is known by its `uuid`, a string.
//
// One rank of a host writes a device's readings and busy time for all of them.
#pragma once

#include <stdint.h>

enum gpu_flag {
    GPU_TRACED = 1, // a process that could see it had its kernels traced
    GPU_USED = 2,   // the job had a context on it
};

// A device that the job was given. Its last row holds.
struct gpu {
    uint64_t memory_bytes;   // 0 if unknown
    uint32_t power_limit_mw; // 0 if unknown
    uint32_t rank;
    uint32_t uuid, name; // strings
    uint32_t number;     // as nvidia-smi counts, plus 1; 0 if unknown
    uint32_t flags;
};

enum gpu_known {
    GPU_KNOWS_UTILISATION = 1,
    GPU_KNOWS_MEMORY = 2,
    GPU_KNOWS_POWER = 4,
    GPU_KNOWS_ENERGY = 8,
    GPU_KNOWS_THROTTLING = 16,
    GPU_KNOWS_OWNERS = 32, // which of its processes are the job's
    GPU_KNOWS_CLOCK = 64,
};

enum gpu_part {
    PART_MULTIPROCESSORS,
    PART_WARPS,
    PART_TENSOR_CORES,
    PART_FP64,
    PART_FP32,
    PART_MEMORY,
    GPU_PARTS
};

// A whole device, with all its users, during one time slice.
struct gpu_reading {
    uint64_t time_us, span_us; // its end and its length
    uint64_t memory_min_kib, memory_mean_kib, memory_max_kib;
    uint64_t job_memory_kib; // the most that the job's own processes held
    uint64_t energy_mj;
    uint64_t throttled_us;
    uint32_t percent_min, permille_mean, percent_max; // of the time in which any kernel ran
    uint32_t power_min_mw, power_mean_mw, power_max_mw;
    uint32_t throttle_reasons; // NVML's bits
    uint32_t other_processes;
    uint32_t known; // enum gpu_known
    uint32_t rank, uuid;
    uint32_t polls;
    uint64_t slowed_us; // the throttled time, times the share of the top clock rate that was lost in it

    // Of a time that ends in the slice.
    uint64_t effort_us;           // its length; 0 if the device does not tell
    uint64_t parts_us[GPU_PARTS]; // that, times the share of each part that was in use
    uint64_t pcie_kib, nvlink_kib;
};

// For how long, in a stretch of time, at least one of the job's kernels, copies or memsets was running,
// NCCL's kernels apart. A device's stretches lie end to end, from the start of its first operation to the end
// of its last.
struct gpu_busy {
    uint64_t time_us, span_us; // its end and its length
    uint64_t busy_ns;
    uint32_t rank, uuid;
};

// An operation on a stream. In a long trace, neighbours share one row, which is named for the longest.
struct gpu_span {
    uint64_t start_ns; // since the rank started
    uint64_t duration_ns;
    uint64_t gaps_ns; // between its operations
    uint32_t count;   // of operations
    uint32_t process;
    uint32_t uuid;
    uint32_t stream;
    uint32_t name;  // string: the kernel's, readable, or what is copied
    uint32_t stack; // that launched it
};

// More time that a thread which launches work spent at a stack while its GPUs had none.
struct gpu_idle {
    uint32_t thread;
    uint32_t stack;
    uint64_t state; // enum thread_state
    uint64_t weight_us;
    uint64_t time_us, since_us; // the end and the start of the stretch that this lies in; 0 if unknown
};
