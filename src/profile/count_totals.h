// Adds up counts over time.
#pragma once

#include "profile/profile.h"

// What a count makes of its counter's value.
uint64_t count_apply(const struct profile *profile, const struct count *count, uint64_t before);

// Of the counts from `first` on, one row for each counter, with its last value and its latest time, in the
// order of tallies and counters. A counter that its tally lacks is left out.
struct table count_totals(const struct profile *profile, uint32_t first);

// Whether the profile's counts are their own totals, as they are once they are folded with no steps.
bool counts_are_totals(const struct profile *profile);
