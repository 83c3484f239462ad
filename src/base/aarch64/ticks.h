// The cheapest clock that the CPU has. Its rate is steady, and is measured by whoever needs it.
#pragma once

#include <stdint.h>

static inline uint64_t ticks_now(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
