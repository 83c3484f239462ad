// build: mpicc.mpich -O1 -g {src} -o {exe}
// Rank 1 waits for a message that never comes, and the others wait for it.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, message;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    puts("ready");
    fflush(stdout);
    if (rank == 1)
        MPI_Recv(&message, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // the receive
    MPI_Barrier(MPI_COMM_WORLD);                                                 // the barrier
    MPI_Finalize();
}
