// Launches an empty kernel so many times, and prints the seconds for each, and its peak memory in KiB.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <sys/resource.h>
#include <vector>

__global__ void nothing()
{
}

static double seconds_each(int count)
{
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; i++)
        nothing<<<1, 1>>>();
    cudaDeviceSynchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
}

int main(int, char **argv)
{
    enum { WARM_UP = 2000, ROUNDS = 10 };
    seconds_each(WARM_UP);
    std::vector<double> rounds;
    while (rounds.size() < ROUNDS)
        rounds.push_back(seconds_each((atoi(argv[1]) - WARM_UP) / ROUNDS));
    std::sort(rounds.begin(), rounds.end());
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%g %ld\n", rounds[ROUNDS / 2], usage.ru_maxrss);
    return cudaGetLastError();
}
