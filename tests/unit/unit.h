// What every unit test needs.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

// Seeded, so that a failure repeats.
static inline uint64_t random_next(uint64_t *seed)
{
    return hash_mix(0x5eed, hash_mix(0, ++*seed));
}
