// The last value of each counter of each tally: a sum's rows added up, and a level's last row.
#pragma once

#include "profile/profile.h"

// Only a tally's counters from the first that was used to the last are kept: histograms are mostly empty.
struct tallies {
    uint64_t *values;
    size_t *starts;   // by tally, and one more: where its values are
    uint16_t *firsts; // by tally: the counter that its first value is of
};

struct tallies tallies_add_up(const struct profile *profile);
void tallies_free(struct tallies *tallies);

// 0 for a counter that the tally lacks.
static inline uint64_t tallies_get(const struct tallies *tallies, uint32_t tally, size_t counter)
{
    size_t start = tallies->starts[tally];
    size_t index = counter - tallies->firsts[tally];
    return index < tallies->starts[tally + 1] - start ? tallies->values[start + index] : 0;
}
