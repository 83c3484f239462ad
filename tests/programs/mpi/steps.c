// Steps of work that each end in communication, in the way that the argument names.
#include "../work.h"

#include <mpi.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 30 };
static int rank;

SEPARATE static void advance(double seconds){
    BURN(seconds) // the work
}

SEPARATE static void prepare(void)
{
    BURN(0.025)
}

// Over the run, the two ranks do the same work. The longer half of each step is even.
static void take_turns(void)
{
    for (int step = 0, sum = 0; step < STEPS; step++) {
        prepare();
        MPI_Barrier(MPI_COMM_WORLD);
        advance(step % 2 == rank ? 0.03 : 0.01);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // the turns
    }
}

static void move_much(void)
{
    static char out[16 << 20], in[16 << 20];
    memset(out, 1, sizeof out);
    memset(in, 1, sizeof in);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < 2 * STEPS; step++)
        MPI_Alltoall(out, sizeof out / 2, MPI_CHAR, in, sizeof in / 2, MPI_CHAR, MPI_COMM_WORLD);
}

static void hand_out(int naps)
{
    for (int task = 0; task < STEPS; task++) {
        if (rank) {
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            advance(0.02);
        }
        MPI_Send(NULL, 0, MPI_INT, !rank, 0, MPI_COMM_WORLD);
        for (int has_come = rank || !naps; !has_come; usleep(1000))
            MPI_Iprobe(1, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
        if (!rank)
            MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // the answer
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "turns") == 0)
        take_turns();
    if (strcmp(argv[1], "transfers") == 0)
        move_much();
    if (strcmp(argv[1], "manager") == 0)
        hand_out(argc > 2);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1 && strcmp(argv[1], "crash") == 0)
        *(volatile int *)argv[argc] = 0; // the crash
    if (rank == 1 && strcmp(argv[1], "exit") == 0)
        exit(3);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}
