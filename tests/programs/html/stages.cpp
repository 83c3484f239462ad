// build: c++ -O2 -g {src} -o {exe}
// Computes, fills memory, writes a file and sleeps, one after another. An argument shortens the first stage.
#include "../work.h"

#include <cstring>
#include <unistd.h>
#include <vector>

SEPARATE static void mix(double seconds)
{
    BURN(seconds); // the mixing
}

SEPARATE static void prepare(double seconds)
{
    mix(seconds);
    __asm__ volatile(""); // keeps this frame on the stack
}

SEPARATE static void spike()
{
    std::vector<char> block(200 << 20, 1);
    BURN(0.4); // the spike
    require(block[rand() % 1000] == 1, "the block is not filled");
}

SEPARATE static void save()
{
    std::vector<char> block(1 << 20);
    FILE *file = tmpfile();
    for (double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.2;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < until;)
        require(pwrite(fileno(file), block.data(), block.size(), 0) > 0, "cannot write");
    fclose(file);
}

int main(int argc, char **)
{
    prepare(argc > 1 ? 0.1 : 0.6);
    spike();
    save();
    usleep(500000); // the nap
    return 0;
}
