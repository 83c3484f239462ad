// What the test programs share: a way to use CPU time, and a way to fail.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline void require(int condition, const char *complaint)
{
    if (!condition) {
        puts(complaint);
        exit(1);
    }
}

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// A macro, so that all its time falls on the line that uses it. A million steps take about a millisecond.
#define SPIN(steps)                                      \
    for (unsigned long i = 0, x = 1; i < (steps); i++) { \
        x ^= x << 13;                                    \
        x ^= x >> 7;                                     \
        __asm__ volatile("" : "+r"(x));                  \
    }

// Uses this much of the calling thread's CPU time, however busy the machine is.
#define BURN(seconds)                                                    \
    for (double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds); \
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < until;)                   \
    SPIN(100000)

#define SEPARATE __attribute__((noinline, unused))

SEPARATE static void hot_spot(double seconds)
{
    BURN(seconds);
}
