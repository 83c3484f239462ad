// build: mpicc.mpich -O1 -g {src} -o {exe} libcuda.so.1
// Each rank has a stand-in GPU of its own, and the first one's kernel takes longer.
#include "../gpu/stand_in.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    cuInit(0);
    use_device(rank);
    for (int step = 0; step < 5; step++) {
        launch("relax", 8, 0, rank ? 20000000 : 80000000); // the launch
        synchronize();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
