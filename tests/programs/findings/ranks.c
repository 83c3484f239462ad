// build: mpicc.mpich -O2 -g {src} -o {exe}
#include "cases.h"

#include <mpi.h>

static int rank;

static void uneven(bool is_repaired)
{
    BURN(is_repaired ? 0.45 : rank ? 0.85 : 0.05) // uneven
    MPI_Barrier(MPI_COMM_WORLD);
}

static void last_step(__attribute__((unused)) bool is_repaired)
{
    BURN(rank ? 0.05 : 0.6) // last_step
}

static void chatter(bool is_repaired)
{
    enum { COUNT = 2000 };
    static double values[COUNT];
    int each = is_repaired ? COUNT : 1, goes_on = 1;
    double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.45;
    while (goes_on) {
        SPIN(is_repaired ? 10000000 : 1000)
        for (int at = 0; at < COUNT; at += each) {
            if (rank)
                MPI_Recv(values + at, each, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            else
                MPI_Send(values + at, each, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD); // chatter
        }
        goes_on = seconds_on(CLOCK_THREAD_CPUTIME_ID) < until;
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static void turns(bool is_repaired)
{
    for (int step = 0; step < 24; step++) {
        BURN(is_repaired ? 0.02 : step % 2 == rank ? 0.035 : 0.005)
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void shared(__attribute__((unused)) bool is_repaired)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    BURN(0.6 / size)
}

static void sums(bool is_repaired)
{
    enum { COUNT = 2000 };
    static double values[COUNT];
    int each = is_repaired ? COUNT : 1;
    for (int at = 0; at < 1000 * COUNT; at += each)
        MPI_Allreduce(MPI_IN_PLACE, values + at % COUNT, each, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int count, char **words)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CASE(uneven);
    CASE(last_step);
    CASE(chatter);
    CASE(turns);
    CASE(shared);
    CASE(sums);
    MPI_Finalize();
}
