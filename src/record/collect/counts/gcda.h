// Arithmetic on the .gcda files of GCC 9 and later.
#pragma once

#include "core/error.h"
#include "core/vec.h"

#include <stdbool.h>
#include <stdint.h>

// A file with all its counters written out, so that two of one object have one layout.
struct gcda {
    VEC(uint32_t) words;
    VEC(size_t) counters; // where each counter of an arc starts; it has two words
    unsigned gcc_major;
    uint32_t stamp; // the same as in the .gcno of that compilation
};

struct error *gcda_parse(const void *bytes, size_t size, struct gcda *gcda);
void gcda_free(struct gcda *gcda);

// Whether libgcov would add one to the other, and not overwrite it.
bool gcda_is_of_same_code(const struct gcda *a, const struct gcda *b);

// Adds `factor` times the other's counters. Both are of the same code.
void gcda_add(struct gcda *sum, const struct gcda *other, int factor);
