// The last value of each counter of each tally: a sum's rows added up, and a level's last row.
#pragma once

#include "profile/profile.h"

struct tallies {
    const struct count *totals; // see count_totals. With very many ranks they are the profile's own rows.
    struct table own_totals;    // else they are these
    uint32_t *starts;           // by tally, and one more: where its totals are
    uint32_t *heads;            // by kind: its first tally, or 0
    uint32_t *nexts;            // by tally: the next of its kind, or 0
};

// The ids of one kind's tallies, in order.
#define TALLIES_EACH(id, tallies, kind) \
    for (uint32_t id = (tallies)->heads[kind]; id; id = (tallies)->nexts[id])

struct tallies tallies_add_up(const struct profile *profile);
void tallies_free(struct tallies *tallies);

// Where a counter is among the totals; SIZE_MAX for one that has no count. A tally uses few.
static inline size_t tallies_place(const struct tallies *tallies, uint32_t tally, size_t counter)
{
    size_t place = tallies->starts[tally], end = tallies->starts[tally + 1];
    while (place < end && tallies->totals[place].counter < counter)
        place++;
    return place < end && tallies->totals[place].counter == counter ? place : SIZE_MAX;
}

// 0 for a counter that has no count.
static inline uint64_t tallies_get(const struct tallies *tallies, uint32_t tally, size_t counter)
{
    size_t place = tallies_place(tallies, tally, counter);
    return place == SIZE_MAX ? 0 : tallies->totals[place].value;
}
