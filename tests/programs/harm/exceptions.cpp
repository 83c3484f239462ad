// build: g++ -O2 -g -pthread {src} -o {exe}
// Threads that throw without pause, so that the C++ runtime's unwinder and its locks are always in use.
#include "../work.h"

#include <stdexcept>
#include <thread>
#include <vector>

SEPARATE static void fail(int depth)
{
    std::vector<int> cleaned_up(8);
    if (depth == 0)
        throw std::runtime_error("expected");
    fail(depth - 1);
}

static void throw_and_work()
{
    int caught = 0;
    for (int round = 0; round < 3000; round++) {
        try {
            fail(6);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    require(caught == 3000, "an exception was lost");
    hot_spot(0.04);
}

int main()
{
    std::vector<std::thread> threads;
    for (int i = 0; i < 6; i++)
        threads.emplace_back(throw_and_work);
    for (std::thread &thread : threads)
        thread.join();
    puts("ok");
}
