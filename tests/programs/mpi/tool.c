// Another PMPI tool, which counts sends and makes calls of its own.
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *data, int count, MPI_Datatype type, int destination, int tag, MPI_Comm comm)
{
    int result = PMPI_Send(data, count, type, destination, tag, comm);
    sends++;
    return result;
}

int MPI_Finalize(void)
{
    PMPI_Allreduce(MPI_IN_PLACE, &sends, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("the tool saw %d sends\n", sends);
    return PMPI_Finalize();
}
