// What several rules need to know of a run. The costly parts are worked out when they are first asked for.
#pragma once

#include "analysis/findings/activity.h"
#include "analysis/findings/gpu_duty.h"
#include "analysis/findings/hosts.h"
#include "analysis/findings/loops/hot_loops.h"
#include "analysis/findings/teams.h"
#include "analysis/gpu/devices.h"
#include "analysis/place.h"
#include "analysis/query/query.h"
#include "profile/vectors.h"

struct evidence {
    const struct analysis *analysis;
    double wall_s, cpu_s;

    // Others' work on the same cores stretches every wait, and must not pass for a fault of the job's.
    double stretch; // the time that threads wanted a core, over the time that they had one
    double run_s;   // the wall time, less what the busiest thread lost for want of a core; never 0

    struct activities *activities;
    struct faults *faults;
    struct hosts *hosts;
    struct team *team;
    struct sheet gpus, files;
    uint8_t *looping;
    struct gpu_duty *gpu_duty;
};

struct evidence evidence_new(const struct analysis *analysis);
void evidence_free(struct evidence *evidence);

const struct activities *evidence_activities(struct evidence *evidence);
const struct faults *evidence_faults(struct evidence *evidence);
const struct hosts *evidence_hosts(struct evidence *evidence);
const struct team *evidence_team(struct evidence *evidence);
const struct sheet *evidence_gpus(struct evidence *evidence);
const struct gpu_duty *evidence_gpu_duty(struct evidence *evidence);
const struct sheet *evidence_files(struct evidence *evidence);

// By frame: whether it is in a loop of the user's, or is called from one.
enum looping { LOOPING_NOT, LOOPING_CALLED, LOOPING_ITSELF };
const uint8_t *evidence_looping(struct evidence *evidence);

// The user's line of a stack, if a loop there or around it can be changed; else 0. A single call of a package
// cannot.
static inline uint32_t evidence_looped_line(struct evidence *evidence, uint32_t stack)
{
    uint32_t frame = evidence->analysis->stacks[stack].own_frame;
    return evidence_looping(evidence)[frame] && !evidence_activities(evidence)->stacks[stack].is_in_import
               ? frame
               : 0;
}

// Those of the first rank's CPU.
struct vectors evidence_vectors(const struct evidence *evidence);

// How much of the wall time so much CPU time stands for.
double evidence_wall_s(const struct evidence *evidence, double cpu_s);

// Whether sampled time is, beyond its sampling error, this share of the CPU time, and matters to the run.
bool evidence_reaches(const struct evidence *evidence, double cpu_s, double share);

// Two standard errors of sampled time.
double evidence_noise_s(const struct evidence *evidence, double cpu_s);

static inline double evidence_percent(const struct evidence *evidence, double cpu_s)
{
    return 100 * cpu_s / evidence->cpu_s;
}
