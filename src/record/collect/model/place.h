#pragma once

#include <stdint.h>

// Where a thread is, and what it does there.
struct place {
    uint32_t stack, region, state;
    uint32_t object; // as in a sample
};
