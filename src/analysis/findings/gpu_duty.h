// How well a job kept its GPUs fed once it had warmed up, and what it did while they had no work.
#pragma once

#include "analysis/site.h"

enum gpu_pause { PAUSE_COMPUTING, PAUSE_WAITING, PAUSE_MPI, PAUSE_ALLOCATING, PAUSE_KINDS };

struct gpu_duty {
    double busy_s, idle_s; // means over the devices; both 0 if none can be judged
    struct site site;      // with most of the idle time; all zeros if none was seen
    enum gpu_pause pause;  // what was done there
};

struct evidence;
struct gpu_duty gpu_duty_measure(struct evidence *evidence);
