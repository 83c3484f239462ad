// build: c++ -O2 -g -pthread {src} -o {exe}
// Computes, copies, computes in a named thread and sleeps, while a pool has nothing to do.
#include <condition_variable>
#include <cstring>
#include <ctime>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <unistd.h>
#include <vector>

static double cpu_seconds()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

template <typename Tag> struct Kernel {
    __attribute__((noinline)) static void spin(double seconds)
    {
        volatile double sum = 0;
        for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
            for (int i = 0; i < 200000; i++)
                sum = sum + i;
    }
};

__attribute__((noinline)) static void copy(double seconds)
{
    std::vector<char> from(1 << 22, 1), to(from.size());
    void *(*volatile move)(void *, const void *, size_t) = memcpy;
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        move(to.data(), from.data(), from.size()); // the copy
}

int main()
{
    std::mutex mutex;
    std::condition_variable changed;
    bool done = false;
    std::vector<std::thread> pool(4);
    for (std::thread &worker : pool)
        worker = std::thread([&] {
            std::unique_lock<std::mutex> lock(mutex);
            changed.wait(lock, [&] { return done; }); // the idle pool
        });

    Kernel<std::vector<std::vector<std::pair<int, double>>>>::spin(0.3);
    copy(0.2);
    std::thread([] {
        pthread_setname_np(pthread_self(), "helper");
        Kernel<int>::spin(0.3);
    }).join();      // the join
    usleep(600000); // the nap

    mutex.lock();
    done = true;
    mutex.unlock();
    changed.notify_all();
    for (std::thread &worker : pool)
        worker.join();
}
