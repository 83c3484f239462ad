// Reading the CPU's counters without a system call.
#pragma once

#include <stdint.h>

// The bits of an event's config1 that ask for it.
static inline uint64_t pmu_access_request(void)
{
    return 0;
}

static inline uint64_t pmu_read_register(uint32_t index)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
    return (uint64_t)high << 32 | low;
}
