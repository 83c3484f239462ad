// The cheapest clock that the CPU has. Its rate is steady, and is measured by whoever needs it.
#pragma once

#include <stdint.h>

static inline uint64_t ticks_now(void)
{
    return __builtin_ia32_rdtsc();
}

// Right to within a factor of two or three.
static inline uint64_t ticks_in_about_a_microsecond(void)
{
    return 2500;
}
