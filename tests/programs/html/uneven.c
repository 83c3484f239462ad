// Three ranks pass messages round, and the others have none. Rank 2 works longest before each of two
// barriers. With an argument, rank 1 is killed.
#include "../work.h"

#include <mpi.h>
#include <signal.h>

int main(int argc, char **argv)
{
    int rank, word = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc > 1 && rank == 1)
        raise(SIGKILL);
    if (argc == 1 && rank < 3)
        MPI_Sendrecv_replace(&word, 1, MPI_INT, (rank + 1) % 3, 0, (rank + 2) % 3, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    BURN(rank == 2 ? 0.2 : 0.01); // the first work
    MPI_Barrier(MPI_COMM_WORLD);  // the first barrier
    BURN(rank == 2 ? 0.1 : 0.01); // the second work
    MPI_Barrier(MPI_COMM_WORLD);  // the second barrier
    MPI_Finalize();
    return 0;
}
