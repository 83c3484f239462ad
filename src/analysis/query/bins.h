// A run's time in a limited number of bins, each made of whole time slices.
#pragma once

#include "core/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct analysis;

// As many as the page has.
enum { MOST_STEPS = 200 };

struct bins {
    const struct analysis *analysis;
    VEC(double) edges_us; // one more than there are bins, on the clock of the first rank
    uint32_t *of_slice;
    VEC(double) slice_ends_us;

    // In place of that, for the steps of a folded profile.
    uint32_t *of_step; // by rank, and then by step
    unsigned step_bits;
};

// At least one, and at most `most`. The analysis must outlive them.
struct bins bins_new(const struct analysis *analysis, uint32_t most);

// Those in which samples and counts can be told apart: the same, unless the profile is folded.
struct bins bins_of_steps(const struct analysis *analysis, uint32_t most);
void bins_free(struct bins *bins);

static inline uint32_t bins_count(const struct bins *bins)
{
    return (uint32_t)bins->edges_us.count - 1;
}

static inline double bin_span_us(const struct bins *bins, uint32_t bin)
{
    return bins->edges_us.items[bin + 1] - bins->edges_us.items[bin];
}

// The bin of a row that a rank wrote at the end of a slice, at `time_us` on its own clock.
uint32_t bin_of_row(const struct bins *bins, uint32_t rank, uint64_t time_us);
uint32_t bin_of_thread_row(const struct bins *bins, uint32_t thread, uint64_t time_us);

// When a fact came about, on the clock of the first rank: at a moment, or evenly over some time.
struct when {
    double start_us, end_us;
    bool is_vague; // all that is known is that it lies somewhere in that time
};

// The bin that holds a moment, or else the nearest.
uint32_t bin_at(const struct bins *bins, double time_us);

// The parts of a fact's time, bin by bin: `for (struct overlap part = overlaps_of(bins, when);
// overlap_next(&part);)`. Their fractions add up to 1 even for a moment, or for time that is outside the
// bins, whose one part has no time.
struct overlap {
    uint32_t bin;
    double time_us, fraction;
    const struct bins *bins;
    double start_us, end_us; // of what is left
    double whole_us;
};

struct overlap overlaps_of(const struct bins *bins, struct when when);
bool overlap_next(struct overlap *overlap);

// So many equal bins between two times. No row has a bin in these.
struct bins bins_even(const struct analysis *analysis, double start_us, double end_us, size_t count);
