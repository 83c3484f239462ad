// Four threads of each of two ranks exchange messages at once. With an argument, they are started by the C
// library's own pthread_create, which sonde does not see.
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 20, POLLS = 20000 };

static void *exchange(void *tag_pointer)
{
    int rank, tag = *(int *)tag_pointer, has_come;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long values[ROUNDS] = {0};
    MPI_Request requests[ROUNDS];
    for (int i = 0; i < ROUNDS; i++)
        MPI_Isend(&values[i], 1, MPI_LONG, 1 - rank, tag, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < POLLS; i++)
        MPI_Iprobe(MPI_PROC_NULL, tag, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    for (int i = 0; i < ROUNDS; i++)
        MPI_Recv(&(long){0}, 1, MPI_LONG, 1 - rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(ROUNDS, requests, (MPI_Status[ROUNDS]){0});
    return NULL;
}

int main(int argc, char **argv)
{
    int provided, tags[THREADS];
    pthread_t threads[THREADS];
    __typeof__(pthread_create) *create =
        argc > 1 ? dlsym(dlopen("libpthread.so.0", RTLD_NOW), "pthread_create") : pthread_create;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    for (int i = 0; i < THREADS; i++) {
        tags[i] = i;
        create(&threads[i], NULL, exchange, &tags[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Finalize();
    return provided != MPI_THREAD_MULTIPLE;
}
