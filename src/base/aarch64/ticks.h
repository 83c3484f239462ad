// The cheapest clock that the CPU has. Its rate is steady, and is measured by whoever needs it.
#pragma once

#include <stdint.h>

static inline uint64_t ticks_now(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline uint64_t ticks_in_about_a_microsecond(void)
{
    uint64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return hertz >> 20;
}
