// The last value of each counter of each tally: a sum's rows added up, and a level's last row.
#pragma once

#include "profile/profile.h"

// Only a tally's counters from the first that was used to the last are kept: histograms are mostly empty.
struct tallies {
    uint64_t *values;
    size_t *starts;   // by tally, and one more: where its values are
    uint16_t *firsts; // by tally: the counter that its first value is of
    uint32_t *heads;  // by kind: its first tally, or 0
    uint32_t *nexts;  // by tally: the next of its kind, or 0
};

// The ids of one kind's tallies, in order.
#define TALLIES_EACH(id, tallies, kind) \
    for (uint32_t id = (tallies)->heads[kind]; id; id = (tallies)->nexts[id])

struct tallies tallies_add_up(const struct profile *profile);
void tallies_free(struct tallies *tallies);

// Where a counter is among the values; SIZE_MAX for one that the tally lacks.
static inline size_t tallies_place(const struct tallies *tallies, uint32_t tally, size_t counter)
{
    size_t start = tallies->starts[tally], index = counter - tallies->firsts[tally];
    return index < tallies->starts[tally + 1] - start ? start + index : SIZE_MAX;
}

// 0 for a counter that the tally lacks.
static inline uint64_t tallies_get(const struct tallies *tallies, uint32_t tally, size_t counter)
{
    size_t place = tallies_place(tallies, tally, counter);
    return place == SIZE_MAX ? 0 : tallies->values[place];
}

// What a count makes of its counter's value.
uint64_t count_apply(const struct profile *profile, const struct count *count, uint64_t before);
