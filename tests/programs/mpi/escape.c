// An error handler leaves MPI by a longjmp, a forked child outworks its parent, and MPI_Pcontrol hides time.
#include <mpi.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static jmp_buf outside;

static void escape(MPI_Comm *comm, int *error, ...)
{
    longjmp(outside, *comm == MPI_COMM_WORLD && *error);
}

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    MPI_Comm_create_errhandler(escape, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    if (!setjmp(outside))
        MPI_Send(argv, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (fork() == 0) {
        while (clock() < CLOCKS_PER_SEC / 20)
            continue;
        _exit(MPI_Send(argv, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    }
    wait(NULL);
    MPI_Pcontrol(0);
    usleep(300000);
    MPI_Pcontrol(1);
    MPI_Finalize();
    return 0;
}
