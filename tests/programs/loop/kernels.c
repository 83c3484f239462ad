// build: cc -O2 -g {src} -o {exe}
// Usage: kernels SECONDS   Spends that long in one function, and a fixed time in a few others.
#include "../work.h"

#include <unistd.h>

enum { COUNT = 4096 };

double numbers[COUNT];

static inline __attribute__((always_inline)) void scale(double factor)
{
    for (int i = 0; i < COUNT; i++)
        numbers[i] = (numbers[i] + 1) / factor; // arithmetic
}

SEPARATE static void arithmetic(double factor)
{
    for (double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.15;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < until;)
        for (int round = 0; round < 50; round++)
            scale(factor); // inlines
}

SEPARATE static void varying(double seconds)
{
    BURN(seconds); // varies
}

SEPARATE static void recurse(int depth)
{
    if (depth)
        recurse(depth - 1); // recurses
    else
        hot_spot(0.1);
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    arithmetic(argc + 1.5);
    varying(strtod(argv[1], NULL));
    recurse(5);
    usleep(argc > 2 ? (useconds_t)(strtod(argv[2], NULL) * 1e6) : 0); // sleeps
}
