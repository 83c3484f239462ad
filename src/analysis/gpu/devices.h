// The GPUs that the job was given, and how they were used. No choice of threads or regions narrows these.
#pragma once

#include "analysis/charts/curve.h"
#include "analysis/job/spread.h"
#include "analysis/query/spec.h"

enum gpu_gauge { GAUGE_USE, GAUGE_MEMORY, GAUGE_POWER, GPU_GAUGES }; // in percent, bytes and watts

// A table's columns for the parts of a GPU, from a macro of the part, its key and its title.
#define GPU_PART_COLUMNS(column)                                                                          \
    column(PART_MULTIPROCESSORS, "multiprocessor_percent", "SMs"),                                        \
        column(PART_WARPS, "achieved_occupancy_percent", "warps"),                                        \
        column(PART_TENSOR_CORES, "tensor_percent", "tensor"), column(PART_FP64, "fp64_percent", "FP64"), \
        column(PART_FP32, "fp32_percent", "FP32"),                                                        \
        column(PART_MEMORY, "memory_bandwidth_percent", "bandwidth")

struct gpu_row {
    uint64_t key; // its uuid
    const char *host, *name, *uuid;
    double number;
    double used; // 1, 0, or NaN if nothing tells
    double traced;
    struct range gauges[GPU_GAUGES];
    double energy_j, other_processes, job_memory_bytes;
    double first_work_s, busy_s, idle_s;
    const char *throttled_by;
    double throttled_s, throttled_clock_percent;
    double power_capped_s; // throttled by nothing but its power limit
    double percents[GPU_PARTS], pcie_bytes_per_s, nvlink_bytes_per_s;

    // What those are made from.
    double effort_s, parts_s[GPU_PARTS], pcie_bytes, nvlink_bytes;
    struct gauge_sums {
        double product, known_s;
        struct spread spread;
    } sums[GPU_GAUGES];
    double clocked_s, kept_s; // the throttled time in which the clock was read, and what was left of it
    double read_until_us, first_us, last_us;
    uint32_t host_id, flags, known, throttle_reasons;
    const struct gpu *gpu;
};

// Ordered by host and number.
extern const struct table_spec gpu_devices_table;

// One reading of one device.
struct gpu_reading_row {
    double time_s, span_s, number;
    const char *host, *uuid, *throttled_by;
    double gauges[GPU_GAUGES];
    double job_busy_percent, job_memory_bytes, other_processes;
};

extern const struct table_spec gpu_timeline_table;

// The mean of a gauge of one device. With a null uuid, that over all, of the job's own figure where it is
// known.
struct curve gpu_curve(const struct bins *bins, const struct sheet *timeline, const char *uuid,
                       enum gpu_gauge gauge);

// Divides the stretch into `count` equal parts, and gives the mean of one gauge of one device in each; NaN
// where nothing was seen.
void gpu_trend(const struct analysis *analysis, const struct sheet *timeline, const char *uuid,
               enum gpu_gauge gauge, double *values, size_t count);

// Why a device was slowed, from NVML's bits; null if it was not. The caller frees it.
char *gpu_throttle_words(uint32_t bits);

// A reading's mean, least and greatest value; NaN if the device did not tell.
struct range gpu_gauge_of(const struct gpu_reading *reading, enum gpu_gauge gauge);
