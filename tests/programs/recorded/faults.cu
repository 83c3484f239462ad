// build: nvcc -O2 -g -arch=native {src} -o {exe} -lcublas
// `faults CASE` uses a GPU badly, and `faults CASE repaired` is its twin without the fault. A twin that is
// far faster takes more steps, so that it runs long enough to be judged.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <vector>

static const int THREADS = 256;

__host__ __device__ static float iterate(float value, int rounds)
{
    for (int i = 0; i < rounds; i++) // iterating
        value = 3.7f * value * (1 - value);
    return value;
}

__global__ void advance(float *values, int rounds)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = iterate(values[i], rounds);
}

__global__ void randomise(half *values)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, bits = i * 0x9e3779b9U;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
    values[i] = ((bits ^ bits >> 13) % 65536 / 32768.0f - 1) / 64;
}

template <typename Real> static Real *on_device(size_t count)
{
    Real *values = nullptr;
    cudaMalloc(&values, count * sizeof *values);
    return values;
}

// It takes the device, and then computes on the host all the same.
static void unused(bool is_repaired)
{
    const int count = 1024, rounds = 400000;
    float *device = on_device<float>(count);
    std::vector<float> values(count, 0.3f);
    if (is_repaired) {
        cudaMemcpy(device, values.data(), count * sizeof(float), cudaMemcpyHostToDevice);
        for (int step = 0; step < 500; step++)
            advance<<<count / THREADS, THREADS>>>(device, rounds);
        cudaMemcpy(values.data(), device, count * sizeof(float), cudaMemcpyDeviceToHost);
    } else {
        for (float &value : values)
            value = iterate(value, rounds);
    }
    printf("%f\n", values[0]);
}

static __attribute__((noinline)) void prepare(float *batch, int count, int step)
{
    for (int i = 0; i < count; i++)
        batch[i] = iterate(0.1f + 1e-4f * (float)(i + step), 24000);
}

// The host prepares each batch after the GPU has finished the last, and not while it works on it.
static void starved(bool is_repaired)
{
    const int count = 1 << 22, inputs = 1024;
    float *device = on_device<float>(count), *batches;
    cudaMallocHost(&batches, 2 * inputs * sizeof(float));
    for (int step = 0; step < 50; step++) {
        float *batch = batches + step % 2 * inputs;
        prepare(batch, inputs, step);
        if (is_repaired)
            cudaDeviceSynchronize();
        cudaMemcpyAsync(device, batch, inputs * sizeof(float), cudaMemcpyHostToDevice);
        advance<<<count / THREADS, THREADS>>>(device, 60000);
        if (!is_repaired)
            cudaDeviceSynchronize();
    }
}

// A launch for each row, where one would do for them all.
static void tiny(bool is_repaired)
{
    const int rows = 16384;
    float *device = on_device<float>(rows * THREADS);
    for (int step = 0; step < (is_repaired ? 40000 : 15); step++) {
        if (is_repaired)
            advance<<<rows, THREADS>>>(device, 10);
        for (int row = 0; row < rows && !is_repaired; row++)
            advance<<<1, THREADS>>>(device + row * THREADS, 10); // tiny
    }
}

static void pageable(bool is_repaired)
{
    const size_t count = 64 << 20, bytes = count * sizeof(float);
    float *device = on_device<float>(count), *host;
    if (is_repaired)
        cudaMallocHost(&host, bytes);
    else
        host = (float *)malloc(bytes);
    memset(host, 1, bytes);
    for (int step = 0; step < 40; step++) {
        cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice); // pageable
        advance<<<count / THREADS, THREADS>>>(device, 1000);
        cudaDeviceSynchronize();
    }
}

// (A B) X, with few columns in X, has far more arithmetic than A (B X), and that draws all the power there
// is.
static void throttled(bool is_repaired)
{
    const int size = 16384, columns = 8;
    half *matrices[5];
    for (half *&matrix : matrices) {
        matrix = on_device<half>(size * size);
        randomise<<<size * size / THREADS, THREADS>>>(matrix);
    }
    auto [a, b, x, partial, result] = matrices;
    cublasHandle_t blas;
    cublasCreate(&blas);
    auto multiply = [&](const half *left, const half *right, half *product, int width) {
        const float one = 1, zero = 0;
        cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, size, width, size, &one, left, CUDA_R_16F, size, right,
                     CUDA_R_16F, size, &zero, product, CUDA_R_16F, size, CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT);
    };
    for (int step = 0; step < (is_repaired ? 4000 : 300); step++) {
        if (is_repaired) {
            multiply(b, x, partial, columns);
            multiply(a, partial, result, columns);
        } else {
            multiply(a, b, partial, size);
            multiply(partial, x, result, columns);
        }
    }
}

// Four blocks leave nearly all of a large GPU idle.
static void small(bool)
{
    float *device = on_device<float>(4 * THREADS);
    for (int step = 0; step < 2000; step++)
        advance<<<4, THREADS>>>(device, 400000);
}

int main(int count, char **words)
{
    const struct {
        const char *name;
        void (*run)(bool is_repaired);
    } cases[] = {{"unused", unused},     {"starved", starved},     {"tiny", tiny},
                 {"pageable", pageable}, {"throttled", throttled}, {"small", small}};
    for (auto each : cases)
        if (count > 1 && strcmp(each.name, words[1]) == 0)
            each.run(count > 2);
    return cudaDeviceSynchronize() || cudaGetLastError();
}
