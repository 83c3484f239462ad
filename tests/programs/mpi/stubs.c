// Serial stubs, whose handles mean nothing to a real MPI.
int MPI_Bcast(void *data, int count, int type, int root, int comm);

int MPI_Bcast(void *data, int count, int type, int root, int comm)
{
    *(int *)data = count + type + root + comm;
    return 0;
}
