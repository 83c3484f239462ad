// build: nvcc -O2 -g -arch=native -ccbin mpicxx {src} -o {exe}
// Rank n launches 100 (n + 1) kernels. With NAMES_ITS_LOG it needs libsonde, and not the launcher.
#include <mpi.h>
#include <unistd.h>

extern "C" void compute_profile_filename(void);

__global__ void step(float *values)
{
    values[threadIdx.x] += 1;
}

int main(int argc, char **argv)
{
    float *values;
    cudaMalloc(&values, 256 << 20);
    MPI_Init(&argc, &argv);
#ifdef NAMES_ITS_LOG
    compute_profile_filename();
#endif
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 100 * (rank + 1); i++)
        step<<<1, 64>>>(values); // step
    float first;
    cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost);
    usleep(500000);
    MPI_Finalize();
    return cudaDeviceSynchronize();
}
