// How far the counters of tallies grew in each bin.
#pragma once

#include "output/html/series.h"

#define KIND_BIT(kind) (1U << (kind))

static inline bool tally_is_among(const struct tally *tally, uint32_t kinds)
{
    return tally->kind < 32 && kinds & KIND_BIT(tally->kind);
}

// What a series lacks if the profile does not say when its rarer counts came about. Else null.
const char *growth_lack(const struct analysis *analysis);

// `for (AUTO(growth_free) struct growth growth = growth_of(...); growth_next(&growth);)` gives the parts of
// all the counts of some kinds of tally. A level that falls has a negative amount.
struct growth {
    uint32_t tally, counter, bin;
    double amount;

    struct series *series;
    uint32_t kinds, next_count;
    struct tallies so_far;
    struct table spans;
    struct bin_share part; // of the present count
    double change;
};

// It notes in the series how vague the times are.
struct growth growth_of(struct series *series, uint32_t kinds);
bool growth_next(struct growth *growth);
void growth_free(struct growth *growth);
