// How far apart two measurements of the same work may be by chance.
#pragma once

#include <math.h>
#include <stddef.h>

// One figure in each of several runs. A run that lacks it counts as zero.
struct repeats {
    double sum, sum_of_roots;
    double sampling_variance; // summed over the runs: what the way of measuring adds
};

static inline void repeats_add(struct repeats *repeats, double value, double sampling_variance)
{
    repeats->sum += value;
    repeats->sum_of_roots += sqrt(value);
    repeats->sampling_variance += sampling_variance;
}

enum { NOISE_LEVELS = 64 };

// Set `runs`, and leave the rest zero.
struct noise {
    size_t runs[2];
    double student[NOISE_LEVELS], normal[NOISE_LEVELS]; // critical values, once they have been needed
};

// What the difference of the two means exceeds with at most this chance, if the work is the same.
double noise_bar(struct noise *noise, const struct repeats sides[2], double chance);

// The value that Student's t exceeds, on either side, with this chance. No `freedom` gives the normal's.
double noise_critical_value(double chance, size_t freedom);
