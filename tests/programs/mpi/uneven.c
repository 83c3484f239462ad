// Rank 1 keeps the others waiting, in the way that the argument names.
#include <mpi.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline, noclone))

static inline __attribute__((always_inline)) void burn(double seconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 100000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) + (now.tv_nsec - start.tv_nsec) / 1e9 < seconds);
}

static SEPARATE void shared_work(void)
{
    burn(0.2);
}

static SEPARATE void extra_work(void)
{
    burn(0.6);
}

int main(int argc, char **argv)
{
    int rank, is_done = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    shared_work();
    if (rank == 1 && strcmp(argv[1], "sleep") == 0)
        usleep(600000); // the sleep
    else if (rank == 1 && strcmp(argv[1], "hang") == 0)
        pause(); // the hang
    else if (rank == 1 && strcmp(argv[1], "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    else if (rank == 1 && strcmp(argv[1], "even") != 0)
        extra_work();

    if (strcmp(argv[1], "poll") == 0) {
        MPI_Request request;
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        while (!is_done)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    MPI_Allreduce(MPI_IN_PLACE, &is_done, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // the meeting
    MPI_Finalize();
    return 0;
}
