#include "profile/slurm_job.h"

#include "base/launchers.h"
#include "core/alloc.h"

#include <unistd.h>

// The variables are in sbatch(1). Each task of an array also has a job id of its own, which squeue hides.
struct slurm_job slurm_job_here(void)
{
    uint32_t job = 0, index;
    if (launcher_number(environ, "SLURM_ARRAY_TASK_ID", &index) &&
        launcher_number(environ, "SLURM_ARRAY_JOB_ID", &job))
        return (struct slurm_job){job, index + 1};
    launcher_number(environ, "SLURM_JOB_ID", &job);
    return (struct slurm_job){job};
}

char *slurm_job_name(struct slurm_job id)
{
    return id.task ? text_format("%u_%u", id.job, id.task - 1) : text_format("%u", id.job);
}
