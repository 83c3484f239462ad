// Uses stubs and probes for MPI, with or without a real one that it opens for itself.
#include <dlfcn.h>
#include <stdio.h>

int MPI_Bcast(void *data, int count, int type, int root, int comm);
int MPI_Init(int *argc, char ***argv) __attribute__((weak));

int main(int argc, char **argv)
{
    for (int time = 0; time < 2 && argc > 1; time++) {
        void *library = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
        if (!library || (time == 0 && dlclose(library) != 0))
            return 1;
    }
    int value = 0;
    MPI_Bcast(&value, 1, 2, 0, 4);
    printf("%d %d %d\n", value, MPI_Init != NULL, dlsym(RTLD_DEFAULT, "MPI_Init") != NULL);
    return 0;
}
