// Two phases use the same region's name, library function and file, each from lines of its own. Then come a
// sleep, a wait for a lock, a child and some mistakes.
#include "stamp.h"

#include <cmath>
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <sonde.h>
#include <thread>
#include <unistd.h>

#define FOR_CPU_TIME(seconds)                                            \
    for (double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds); \
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < until;)                   \
        for (int i = 0; i < 10000; i++)

static volatile double base = 1.1, result;
static int log_file;

namespace simulation::finite_volume
{
struct CompressibleNavierStokesEquations;
struct WeightedEssentiallyNonOscillatoryReconstruction;
struct UnstructuredTetrahedralMesh;

template <class Equations, class Reconstruction, class Mesh> struct ExplicitRungeKuttaIntegrator {
    SEPARATE static void predict()
    {
        sonde_begin("kernel");
        char *block = (char *)memset(malloc(120 << 20), 1, 120 << 20); // the large block
        FOR_CPU_TIME(0.5) result = pow(base, i * 1e-3);                // the first power
        for (int i = 0; i < 200; i++)
            require(write(log_file, block, 1000) > 0, "cannot write"); // the writing
        free(block);
        sonde_end("kernel");
    }

    SEPARATE static void correct()
    {
        sonde_begin("kernel");
        char *block = (char *)memset(malloc(60 << 20), 1, 60 << 20); // the small block
        FOR_CPU_TIME(0.4) result = pow(base, i * 2e-3);              // the second power
        result = block[rand() % 100];
        sonde_end("kernel");
    }
};

using Integrator = ExplicitRungeKuttaIntegrator<CompressibleNavierStokesEquations,
                                                WeightedEssentiallyNonOscillatoryReconstruction,
                                                UnstructuredTetrahedralMesh>;
} // namespace simulation::finite_volume

static std::mutex mutex;

SEPARATE static void wait_for_lock()
{
    pthread_setname_np(pthread_self(), "waiter");
    std::lock_guard<std::mutex> guard(mutex); // the lock
}

int main()
{
    log_file = creat("steps.log", 0600);
    sonde_begin("first");
    simulation::finite_volume::Integrator::predict();
    sonde_end("first");
    stamp("second");
    sonde_begin("second");
    simulation::finite_volume::Integrator::correct();
    sonde_end("second");
    stamp("sleep");
    usleep(350000); // the sleep
    stamp("lock");

    mutex.lock();
    std::thread waiter(wait_for_lock);
    require(system("awk 'BEGIN { while (i++ < 5e6); }' && sleep 0.2") == 0, "no awk"); // the child
    mutex.unlock();
    waiter.join();

    sonde_begin("outer");
    sonde_begin("inner");
    sonde_end("outer");
    sonde_begin("unclosed");
    return 0;
}
