#include "record/collect/grants.h"

#include "base/clock.h"
#include "base/launchers.h"
#include "profile/slurm_job.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/threads.h"
#include "record/system/host.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// 0 if it is not set.
static uint64_t number_in(const char *variable)
{
    return strtoull(getenv(variable) ?: "", NULL, 10);
}

// The list is written as "72(x2),36": see srun(1).
static uint64_t job_cpus_around_step(void)
{
    uint32_t step;
    bool is_step = launcher_number(environ, "SLURM_STEP_ID", &step) && !getenv("SLURM_PTY_PORT");
    return is_step && !strchr(getenv("SLURM_JOB_CPUS_PER_NODE") ?: "", ',')
               ? number_in("SLURM_JOB_CPUS_PER_NODE")
               : 0;
}

void grants_note_allocation(struct job *job)
{
    // The shell of salloc has a job id too, but runs on the login node.
    uint64_t cpus = number_in("SLURM_CPUS_ON_NODE");
    if (!cpus)
        return;
    uint64_t start_s = number_in("SLURM_JOB_START_TIME"), end_s = number_in("SLURM_JOB_END_TIME");
    struct slurm_job id = slurm_job_here();
    struct allocation allocation = {
        .memory_mib = number_in("SLURM_MEM_PER_NODE") ?: number_in("SLURM_MEM_PER_CPU") * cpus,
        .time_limit_s = start_s ? since(start_s, end_s) : 0,
        .rank = job->recording.rank,
        .cpus = (uint32_t)cpus,
        .cpus_per_task = (uint32_t)number_in("SLURM_CPUS_PER_TASK"),
        .has_gpus = getenv("SLURM_JOB_GPUS") || getenv("SLURM_STEP_GPUS"),
        .job = id.job,
        .task = id.task,
        .start_epoch_s = start_s,
        .array_size = number_in("SLURM_ARRAY_TASK_COUNT"),
        .job_cpus = job_cpus_around_step(),
    };
    recording_write(&job->recording, ROW_ALLOCATION, &allocation);
}

void grants_note_binding(struct live_thread *thread)
{
    struct job *job = thread->process->job;
    struct profile *profile = job->recording.profile;
    struct binding binding = {thread_row(thread)};
    binding.cpu_list = host_affinity(profile, thread->tid, &binding.cores);
    if (!binding.cpu_list ||
        binding.cpu_list == (thread->cpu_list ?: profile_rank(profile, job->recording.rank)->cpu_list))
        return;
    thread->cpu_list = binding.cpu_list;
    recording_write(&job->recording, ROW_BINDING, &binding);
}
