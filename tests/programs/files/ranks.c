// build: mpicc.mpich -O2 -g {src} -o {exe}
// With no argument, the ranks write one file together and one each. With "gathered" rank 0 writes every part
// to the folder that follows, and with "repaired" after that each rank writes its own.
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char block[1 << 16];

static void write_part(const char *folder, int rank, int blocks)
{
    char name[4096];
    snprintf(name, sizeof name, "%s/part.%d.bin", folder, rank);
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < blocks; i++)
        if (write(fd, block, sizeof block) < 0) // part
            MPI_Abort(MPI_COMM_WORLD, 1);
    close(fd);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc < 3) {
        MPI_File file;
        MPI_File_open(MPI_COMM_WORLD, "together.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                      &file);
        MPI_File_write_at(file, rank * (long)sizeof block, block, sizeof block, MPI_BYTE, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
        write_part(".", rank, rank ? 1000 : 1);
    } else if (strcmp(argv[argc - 1], "repaired") == 0) {
        write_part(argv[2], rank, 70);
    } else {
        for (int part = 0; part < size && rank == 0; part++)
            write_part(argv[2], part, 70);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
