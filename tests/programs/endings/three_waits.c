// build: gcc -O1 -g {src} -o {exe}
// Usage: three_waits SECONDS   Computes, and then sleeps for that long in each of three functions.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long turns;

__attribute__((noinline)) static void compute(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (int i = 0; i < 1000000; i++)
            turns++;
}

#define WAIT(name)                                       \
    __attribute__((noinline)) static void name(double s) \
    {                                                    \
        puts(#name);                                     \
        fflush(stdout);                                  \
        usleep((useconds_t)(s * 1e6));                   \
        turns++;                                         \
    }
WAIT(first)
WAIT(second)
WAIT(third)

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? atof(argv[1]) : 0;
    compute();
    first(seconds);
    second(seconds);
    third(seconds);
}
