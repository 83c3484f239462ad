// The samples in a piece of machine code.
#pragma once

#include "profile/profile.h"

// What is known of one byte of a function.
struct spot {
    uint64_t weight_us;
    uint32_t stack;
};

// One for each of the `size` bytes of the code. The caller frees them.
struct spot *spots_find(const struct profile *profile, const struct code *code, size_t size);
