// A program of cases: `program CASE` has a fault, and `program CASE repaired` does the same work without it.
#pragma once

#include "../work.h"

#include <stdbool.h>
#include <string.h>

static _Atomic long rounds;

static __attribute__((destructor)) void tell_rounds(void)
{
    if (rounds)
        printf("rounds %ld\n", rounds);
}

// Just long enough to be judged, on any machine.
#define REPEAT                                                      \
    for (double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.45; \
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < until; rounds++)

// Keeps the compiler from dropping the work that led to a value.
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

#define CASE(name)                                 \
    if (count > 1 && strcmp(words[1], #name) == 0) \
    name(count > 2)
