// Which core the calling thread is on.
#pragma once

#include "base/compiler.h"

#include <sched.h>
#include <stddef.h>
#include <stdint.h>

// From glibc 2.35 on, the kernel keeps the answer in each thread's restartable-sequence area.
extern const ptrdiff_t __rseq_offset __attribute__((weak));

// The core plus 1, or 0 if it is not known.
static inline uint32_t cpu_number_now(void)
{
    if (LIKELY(&__rseq_offset)) {
        int32_t core = ((const volatile int32_t *)((char *)__builtin_thread_pointer() + __rseq_offset))[1];
        if (LIKELY(core >= 0))
            return (uint32_t)core + 1;
    }
    return (uint32_t)(sched_getcpu() + 1);
}
