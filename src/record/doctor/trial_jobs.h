// The jobs that sonde itself plays in a trial. Each answers in lines on its standard output.
#pragma once

#include "core/error.h"

// "spin": computes for TRIAL_SPIN_MS of CPU time.
// "wait": gives the address of a word that it holds, and sleeps until it is killed.
// "mpi LIBRARY": loads it, and gives its path, its own name and its ABI's; or nothing, and the loader's
// error. "cuda": starts the driver, and gives the path of the CUPTI that was loaded; or nothing, and an
// error.
struct error *trial_job_run(const char *job, const char *operand);

enum { TRIAL_SPIN_MS = 80 };
