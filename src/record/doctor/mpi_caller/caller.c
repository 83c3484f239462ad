#include "record/doctor/mpi_caller/caller.h"

#include "base/compiler.h"

#include <stddef.h>

// These two are the same in every ABI.
// NOLINTBEGIN(readability-identifier-naming)
EXPORT __attribute__((weak)) int MPI_Init(int *count, char ***arguments);
EXPORT __attribute__((weak)) int MPI_Finalize(void);
// NOLINTEND(readability-identifier-naming)

EXPORT bool sonde_start_and_end_mpi(void)
{
    return MPI_Init && MPI_Finalize && MPI_Init(NULL, NULL) == 0 && MPI_Finalize() == 0;
}
