// build: mpicc.mpich -O1 -g {src} -o {exe}
// Calls MPI while a read of the CPU's clock would kill it. Alone, it has nobody to wait for, so MPI reads
// none.
#include <mpi.h>
#include <stdio.h>
#include <sys/prctl.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_SELF);
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    MPI_Barrier(MPI_COMM_SELF);
    MPI_Pcontrol(0);
    MPI_Pcontrol(1);
    prctl(PR_SET_TSC, PR_TSC_ENABLE);
    MPI_Finalize();
    puts("ok");
}
