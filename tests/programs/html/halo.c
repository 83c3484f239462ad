// Each rank sends to the next, and more the higher it is. Rank 1 then works while the others wait for it.
#include "../work.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    static char out[1 << 16], in[1 << 16];
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int step = 0; step < 20; step++) {
        BURN(0.01);
        MPI_Sendrecv(out, 1000 * (rank + 1), MPI_CHAR, (rank + 1) % size, 0, in, sizeof in, MPI_CHAR,
                     (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 1)
        hot_spot(0.8);
    MPI_Barrier(MPI_COMM_WORLD); // the wait
    MPI_Finalize();
    return 0;
}
