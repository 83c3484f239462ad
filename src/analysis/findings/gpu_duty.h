// How well a job kept its GPUs fed once it had warmed up, and what it did while they had no work.
#pragma once

#include "analysis/gpu/startup.h"

enum gpu_pause {
    PAUSE_COMPUTING,
    PAUSE_WAITING,
    PAUSE_MPI,
    PAUSE_ALLOCATING,
    PAUSE_LAUNCHING, // at a line that launches all the time
    PAUSE_NCCL,
    PAUSE_KINDS
};

struct gpu_duty {
    double busy_s, idle_s; // means over the devices; both 0 if none can be judged
    double start_s, end_s;
    struct site site;           // with most of the idle time of its kind; all zeros if none was seen
    enum gpu_pause pause;       // the kind that has most
    double percents[GPU_PARTS]; // that were in use; NaN if the devices do not tell

    // Of the whole run.
    double startup_s[STARTUP_KINDS];
    uint32_t compiling_frame;
    enum compiler compiler;
};

struct evidence;
struct gpu_duty gpu_duty_measure(struct evidence *evidence);

static inline double gpu_duty_percent(const struct gpu_duty *duty)
{
    return 100 * duty->busy_s / (duty->busy_s + duty->idle_s);
}
