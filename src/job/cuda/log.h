// The log of NVIDIA's former command-line profiler: a line for each operation, in a file for each context.
#pragma once

#include "job/cuda/operation.h"

#include <stdatomic.h>

extern atomic_bool log_is_wanted;

// Reads the variables, unless they have asked for a log already.
void log_open(void);

// Settles the rank, if it is not yet known. For a thread of the job's, which may call MPI.
void log_learn_rank(void);

// Leaves a log that says only why it is empty.
void log_refuse(const char *why);

// One thread at a time may call these.
void log_add(const struct operation *operation);
void log_flush(void);
