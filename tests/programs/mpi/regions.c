// One call site that is reached from no region, from two, and from more than are told apart.
#include <mpi.h>
#include <sonde.h>

static __attribute__((noinline)) void meet(int times)
{
    for (int i = 0; i < times; i++)
        MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int step = 0; step < 300; step++) {
        meet(1);
        sonde_begin("solve");
        meet(2);
        sonde_begin("halo");
        meet(3);
        sonde_end("halo");
        sonde_end("solve");
        sonde_begin_numbered("step", step);
        meet(1);
        sonde_end_numbered("step", step);
    }
    MPI_Finalize();
}
