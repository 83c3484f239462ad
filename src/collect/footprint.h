// How much memory a job's processes hold together, with shared pages counted once.
#pragma once

#include "collect/model.h"

// From the processes as they were just polled. `elapsed_ns` since the last call earns time for exact counts.
uint64_t footprint_kib(struct job *job, uint64_t elapsed_ns);
