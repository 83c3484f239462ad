// How the counters of tallies grew over time.
#pragma once

#include "analysis/analysis.h"

// An index of the profile's counts, which is filled in when it is first needed.
struct history *history_new(void);
void history_free(struct history **history);

// Why the counts that are not saved in each slice have no times in this profile; or null if they have.
const char *growth_lack(const struct analysis *analysis);

// `for (struct growth growth = growth_of(...); growth_next(&growth);)` gives each change of one counter.
// Unless `is_timed`, there is just one, from 0 to its last value.
struct growth {
    uint64_t before, after;
    struct when when;

    const struct analysis *analysis;
    uint32_t next_count; // plus 1
    bool is_timed;
};

struct growth growth_of(const struct analysis *analysis, uint32_t tally, size_t counter, bool is_timed);
bool growth_next(struct growth *growth);

// What a counter gained in the stretch.
double growth_in_stretch(const struct analysis *analysis, uint32_t tally, size_t counter);

// A level may fall.
static inline double growth_change(const struct growth *growth)
{
    return (double)growth->after - (double)growth->before;
}
