// Runs that shared a Slurm job, or a task of an array: in turn, or side by side.
#pragma once

#include "analysis/sets/run.h"

// One request serves all the runs of a job, so each of them gets the job's `job_s` and `node_bytes`. For runs
// side by side, the cores that were needed and reserved become unknown.
void jobs_add_up(const run_list *runs);
