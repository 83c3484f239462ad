// build: mpicc -O1 -g {src} -o {exe}
// ranks ALONE REPEATED EVEN UNEVEN EXCHANGES: the seconds of each kind of work on one rank, and how many
// large messages follow. It prints the seconds that those took.
#include "known.h"

#include <mpi.h>

enum { WORDS = 1 << 19 };

int main(int argc, char **argv)
{
    static double mine[WORDS], theirs[WORDS];
    require(argc == 6, "five figures are needed");
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0)
        work(atof(argv[1])); // alone
    MPI_Barrier(MPI_COMM_WORLD);
    work(atof(argv[2])); // repeated
    work(atof(argv[3]) / ranks);
    work(uneven_share(atof(argv[4]), rank, ranks)); // uneven
    MPI_Barrier(MPI_COMM_WORLD);
    double start_s = MPI_Wtime();
    for (int i = 0; i < atoi(argv[5]) && ranks > 1; i++)
        MPI_Allreduce(mine, theirs, WORDS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); // exchange
    if (rank == 0)
        printf("%f\n", MPI_Wtime() - start_s);
    MPI_Finalize();
}
