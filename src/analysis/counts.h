// The last value of each counter of each tally: a sum's rows added up, and a level's last row.
#pragma once

#include "profile/profile.h"

struct counts {
    uint64_t *values;
    size_t *starts; // by tally, and one more: where its values are
};

struct counts counts_add_up(const struct profile *profile);
void counts_free(struct counts *counts);

// 0 for a counter that the tally lacks.
static inline uint64_t counts_get(const struct counts *counts, uint32_t tally, size_t counter)
{
    size_t start = counts->starts[tally];
    return counter < counts->starts[tally + 1] - start ? counts->values[start + counter] : 0;
}
