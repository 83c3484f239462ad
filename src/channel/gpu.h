// What the CUDA probe tells its collector. Totals are tallies, and so are exact whatever else is lost; each
// operation is also sent by itself, for the timeline and for the time that a GPU is idle.
#pragma once

#include "channel/records.h"

#include <stdbool.h>
#include <string.h>

// The driver and NVTX each load the library that a variable names.
#define CUDA_PROBE_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_PROBE_VARIABLE "NVTX_INJECTION64_PATH"
#define CUDA_PROBE_FILE_NAME "libsonde-cuda.so"
#define NVTX_PROBE_FILE_NAME "libsonde-nvtx.so"

// It is "all" if every launch is to be traced, whatever that costs.
#define GPU_TRACE_VARIABLE "SONDE_GPU_TRACE"

// The rank that a launcher gave, for the names of COMPUTE_PROFILE logs.
#define GPU_RANK_VARIABLE "SONDE_GPU_RANK"

enum gpu_work_kind { GPU_KERNEL, GPU_COPY, GPU_MEMSET };
enum gpu_host_memory { HOST_MEMORY_NONE, HOST_MEMORY_PAGEABLE, HOST_MEMORY_PINNED, HOST_MEMORY_MANAGED };

// A TALLY_GPU_WORK is one kernel, or one direction of copying, from one call site. Its name is the mangled
// symbol or the direction, and its key is a number that no other of its image has.
enum gpu_work_counter {
    WORK_CALLS,
    WORK_TIME_NS,
    WORK_BYTES,
    WORK_UNTIMED, // calls that had not ended when the trace did
    WORK_GUESSED, // calls whose stack was not walked, and which were charged to the site of their like
    WORK_KIND,
    WORK_HOST_MEMORY,
    WORK_LONGEST_NS, // those that follow describe this launch
    WORK_GRID_X,
    WORK_GRID_Y,
    WORK_GRID_Z,
    WORK_BLOCK_X,
    WORK_BLOCK_Y,
    WORK_BLOCK_Z,
    WORK_REGISTERS,
    WORK_STATIC_SHARED_BYTES,
    WORK_DYNAMIC_SHARED_BYTES,
    WORK_OCCUPANCY_PPM, // plus 1; 0 if unknown
    WORK_SKIPPED,       // calls that were not traced, and have the time of one that was
    WORK_VARIANCE,      // of the time, from those; in squares of VARIANCE_UNIT_NS
    WORK_COUNTERS
};
#define WORK_FORMS "ssssslllllllllllllss"
enum { VARIANCE_UNIT_NS = 100 };

// NCCL's kernels are named as ncclDevKernel_AllReduce_Sum_f32_RING_LL, or without the "Dev" before 2.19 (see
// its src/device/generate.py). Gives where the collective's name begins in a symbol, or null for other
// kernels.
static inline const char *gpu_collective_in(const char *symbol)
{
    const char *library = strstr(symbol, "nccl"), *kernel = library ? strstr(library, "Kernel_") : NULL;
    return kernel ? kernel + strlen("Kernel_") : NULL;
}

// A TALLY_NCCL_CALL is one of NCCL's functions, which is its name, at one call site.
enum nccl_counter { NCCL_CALLS, NCCL_BYTES };
#define NCCL_FORMS "ss"

// A TALLY_GPU_CALL is the host's time in one function of the driver, from one call site. Its key is its role.
// CALL_HELD is the part of CALL_LAUNCH that was spent waiting for room in the device's queue. Like work, it
// is added up by a thread of the probe's.
enum gpu_call_role { CALL_LAUNCH, CALL_COPY, CALL_WAIT, CALL_HELD };
enum gpu_call_counter { CALL_COUNT, CALL_TIME, CALL_COUNTERS };
#define CALL_FORMS "st"
#define HELD_FORMS "ss" // CUPTI's times are not in ticks

enum gpu_message {
    GPU_MESSAGE_DEVICE,     // struct gpu_device, for each that the process can see
    GPU_MESSAGE_CONTEXT,    // no body: the process now uses the device
    GPU_MESSAGE_LAUNCHER,   // no body: the record's thread launches work
    GPU_MESSAGE_OPERATIONS, // struct gpu_operation, any number
    GPU_MESSAGE_CLOSED,     // no body: nothing is left to tell
    GPU_MESSAGE_MEMORY,     // struct gpu_memory
    GPU_MESSAGES
};

enum { GPU_MAX_DEVICES = 64, GPU_UUID_BYTES = 16 };

struct gpu_record {
    struct record record;
    uint32_t message;
    uint32_t device; // as the process's CUDA counts
    uint64_t body[];
};

struct gpu_device {
    uint8_t uuid[GPU_UUID_BYTES];
    uint64_t memory_bytes;
    char name[96];
};

// What one call site holds on the device now.
struct gpu_memory {
    uint64_t held_bytes;
    uint64_t refused_bytes; // if it has just been refused them
    uint64_t site;          // a number that no other of its image has
    uint64_t frames[];      // as in struct trace; only the first time
};

struct gpu_operation {
    uint64_t start_ns, end_ns; // CLOCK_MONOTONIC
    uint32_t work;             // the key of its tally
    uint32_t device : 8, stream : 24;
};
