// What MPI 4 added: large counts, persistent collectives and partitions.
#include <mpi.h>

static int data[64], into[64];

int main(int argc, char **argv)
{
    int rank;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(data, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Bcast_c(data, 2, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Allgatherv_c(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, into, (MPI_Count[]){3, 5}, (MPI_Aint[]){0, 8},
                     MPI_INT, MPI_COMM_WORLD);

    MPI_Allreduce_init(data, into, 7, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Startall(1, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);

    if (rank == 0)
        MPI_Psend_init(data, 4, 11, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(into, 4, 11, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0)
        MPI_Pready_range(0, 3, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Finalize();
    return 0;
}
