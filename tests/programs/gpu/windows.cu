// build: nvcc -O1 -g -arch=native {src} -o {exe}
// Launches too fast for a whole trace, in the way that its first argument names, for as many seconds as the
// second.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call)                                                          \
    if (cudaError_t error = (call)) {                                        \
        fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorName(error)); \
        abort();                                                             \
    }

static double seconds;

static bool goes_on()
{
    static auto start = std::chrono::steady_clock::now();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() < seconds;
}

__device__ static void pass(long time_ns)
{
    long start_ns = 0;
    for (long now_ns = 0; now_ns - start_ns < time_ns; start_ns = start_ns ? start_ns : now_ns)
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now_ns));
}

__global__ void spin(long time_ns)
{
    pass(time_ns);
}

__global__ void count(long *counter)
{
    ++*counter;
}

__global__ void await(volatile int *flag)
{
    while (!*flag)
        continue;
}

// Prints how often each line launched.
static void rare()
{
    long rounds = 0;
    for (; goes_on(); rounds++) {
        for (int i = 0; i < 50; i++)
            spin<<<1, 1>>>(4000); // frequent
        if (rounds % 1000 == 999)
            spin<<<1, 1>>>(100000000); // rare
        CHECK(cudaDeviceSynchronize());
    }
    printf("%ld %ld\n", 50 * rounds, rounds / 1000);
}

// It hangs if anything waits for the device between the two launches.
static void handshake()
{
    volatile int *flag;
    CHECK(cudaMallocHost((void **)&flag, sizeof *flag));
    spin<<<1, 1>>>(1); // loading a kernel waits for the device too
    while (goes_on()) {
        *flag = 0;
        await<<<1, 1>>>(flag);
        for (int i = 0; i < 20; i++)
            spin<<<1, 1>>>(1);
        *flag = 1;
        CHECK(cudaDeviceSynchronize());
    }
}

static long count_on_a_stream(bool uses_graphs)
{
    cudaStream_t stream;
    cudaEvent_t event;
    long *counter, launches = 0, counted = 0;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreate(&event));
    CHECK(cudaMalloc(&counter, sizeof *counter));
    CHECK(cudaMemsetAsync(counter, 0, sizeof *counter, stream));
    while (goes_on()) {
        cudaGraph_t graph;
        cudaGraphExec_t replay;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        count<<<1, 1, 0, stream>>>(counter);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));
        for (int i = 0; i < 10000 && goes_on(); i++, launches++) {
            if (uses_graphs)
                cudaGraphLaunch(replay, stream);
            else
                count<<<1, 1, 0, stream>>>(counter);
            CHECK(cudaEventRecord(event, stream));
            while (cudaEventQuery(event) == cudaErrorNotReady)
                continue;
            std::this_thread::sleep_for(std::chrono::microseconds(30));
        }
        CHECK(cudaGraphExecDestroy(replay));
        CHECK(cudaGraphDestroy(graph));
    }
    CHECK(cudaMemcpy(&counted, counter, sizeof counted, cudaMemcpyDeviceToHost));
    return counted == launches ? launches : -1000000000;
}

// Other threads are inside the driver all the time. Prints how many kernels ran.
static void threads()
{
    std::atomic<long> launches{0};
    std::vector<std::thread> team;
    for (int i = 0; i < 3; i++)
        team.emplace_back([&launches, i] { launches += count_on_a_stream(i == 0); });
    for (int i = 0; i < 2; i++)
        team.emplace_back([] {
            cudaEvent_t event;
            while (goes_on() && cudaEventCreate(&event) == cudaSuccess &&
                   cudaEventQuery(event) == cudaSuccess)
                cudaEventDestroy(event);
        });
    for (auto &thread : team)
        thread.join();
    printf("%ld\n", launches.load());
}

__global__ void fill(char *bytes)
{
    bytes[blockIdx.x * 4096L]++;
}

static void managed()
{
    char *bytes;
    rare();
    CHECK(cudaMallocManaged(&bytes, 64 << 20));
    memset(bytes, 1, 64 << 20);
    fill<<<(64 << 20) / 4096, 1>>>(bytes);
    CHECK(cudaDeviceSynchronize());
    memset(bytes, 1, 64 << 20);
}

static void reset()
{
    void *bytes;
    CHECK(cudaMalloc(&bytes, 1UL << 30));
    CHECK(cudaDeviceReset());
    CHECK(cudaMallocAsync(&bytes, 2UL << 30, 0)); // afresh
}

int main(int, char **words)
{
    std::string way = words[1];
    seconds = atof(words[2]);
    CHECK(cudaFree(nullptr));
    (way == "rare"        ? rare
     : way == "handshake" ? handshake
     : way == "threads"   ? threads
     : way == "reset"     ? reset
                          : managed)();
    CHECK(cudaDeviceSynchronize());
}
