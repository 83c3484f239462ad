// A library that calls the MPI which was loaded before it. It does so through imports, as a program does,
// since those are what the probe counts.
#pragma once

#include <stdbool.h>

#define MPI_CALLER_PATH "$ORIGIN/../lib/sonde/libsonde-mpi-trial.so"
#define MPI_CALLER_SYMBOL "sonde_start_and_end_mpi"

bool sonde_start_and_end_mpi(void);
