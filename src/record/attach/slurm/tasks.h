// Finds the ranks of a Slurm job among this host's processes, by the variables that they were started with.
#pragma once

#include <jansson.h>

// For a sonde that is a step of that job. Each is {"pid", "rank"}; the job's script has no rank.
json_t *tasks_find(void);
