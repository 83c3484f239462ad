// Reading the CPU's counters without a system call.
#pragma once

#include "hardware/counters/devices.h"

enum { PMU_USER_ACCESS = 2, PMU_CYCLE_COUNTER = 31 };

// The bits of an event's config1 that ask for it. An event that has asked claims to be readable even where
// the system forbids that.
static inline uint64_t pmu_access_request(void)
{
    char text[8];
    return kernel_text(text, sizeof text, "/proc/sys/kernel/perf_user_access") && *text == '1'
               ? PMU_USER_ACCESS
               : 0;
}

// If the thread is switched out between the two instructions, the event's page says so, and we read again.
static inline uint64_t pmu_read_register(uint32_t index)
{
    uint64_t value;
    if (index == PMU_CYCLE_COUNTER)
        __asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
    else
        __asm__ volatile("msr pmselr_el0, %1; isb; mrs %0, pmxevcntr_el0"
                         : "=r"(value)
                         : "r"((uint64_t)index));
    return value;
}
