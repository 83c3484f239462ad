// Work of a known length. It is CPU time, or with SLEEP in the environment a timed wait, which needs no core.
#pragma once

#include "../work.h"

SEPARATE static void work(double seconds)
{
    if (!getenv("SLEEP")) {
        BURN(seconds);
    } else if (seconds > 0) {
        long whole = (long)seconds;
        nanosleep(&(struct timespec){whole, (long)((seconds - whole) * 1e9)}, NULL);
    }
    __asm__ volatile("");
}

// Of so many seconds, the last worker gets twice as much as each of the others.
static inline double uneven_share(double seconds, int worker, int workers)
{
    return seconds * (worker == workers - 1 ? 2 : 1) / (workers + 1);
}
