// A library that brings its own MPI, as an interpreter's binding does.
#include <mpi.h>
#include <stddef.h>

int start(void), meet(void), end(void);

// Not as tail calls, which would make their caller the call site.
int start(void)
{
    return MPI_Init(NULL, NULL) != MPI_SUCCESS;
}

int meet(void)
{
    return MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS;
}

int end(void)
{
    return MPI_Finalize() != MPI_SUCCESS;
}
