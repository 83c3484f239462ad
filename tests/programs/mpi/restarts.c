// Rank 0 starts buffered sends again while their last messages are still on their way.
#include <mpi.h>

enum { BYTES = 1 << 16, REQUESTS = 40, ROUNDS = 3 };

static char message[BYTES], pool[2 * BYTES * (REQUESTS + 1) * ROUNDS];

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Buffer_attach(pool, sizeof pool);
    MPI_Request requests[1 + REQUESTS];
    for (int i = 0; rank == 0 && i < 1 + REQUESTS; i++)
        MPI_Bsend_init(message, BYTES, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &requests[i]);
    for (int round = 0; rank == 0 && round < ROUNDS; round++) {
        MPI_Start(requests);
        MPI_Startall(REQUESTS, requests + 1);
        MPI_Status statuses[1 + REQUESTS];
        MPI_Waitall(1 + REQUESTS, requests, statuses);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; rank == 1 && i < (1 + REQUESTS) * ROUNDS; i++)
        MPI_Recv(message, BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
