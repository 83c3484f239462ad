// build: mpicc -O1 -g -o {exe} {src}
// Each rank works, and they add up their numbers. Arguments: what rank 1 then does, and the seconds of work.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static __attribute__((noinline)) void work(double seconds)
{
    clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC);
    while (clock() < end)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

int main(int argc, char **argv)
{
    const char *mishap = argc > 1 ? argv[1] : "none";
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    work(argc > 2 ? strtod(argv[2], NULL) : 0.1);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("sum %d\n", sum);
    fflush(stdout);

    if (rank == 1 && strcmp(mishap, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (rank == 1 && strcmp(mishap, "crash") == 0)
        raise(SIGKILL);
    if (strcmp(mishap, "none") != 0)
        pause();
    MPI_Finalize();
    return 0;
}
