// The Slurm job that this process is in.
#pragma once

#include <stdint.h>

// As in struct allocation. All zeros outside a job.
struct slurm_job {
    uint32_t job, task;
};

struct slurm_job slurm_job_here(void);

// As Slurm writes it: "1234", or "1234_17" for a task of an array. The caller frees it.
char *slurm_job_name(struct slurm_job id);
