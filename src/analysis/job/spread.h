// The least, mean and greatest of some weighted values, and their standard deviation.
#pragma once

#include <math.h>

struct spread {
    double min, max;
    double weight, mean, squares; // by Welford's method
    unsigned values;
};

static const struct spread no_spread = {.min = NAN, .max = NAN};

static inline void spread_add(struct spread *spread, double value, double weight)
{
    double change = value - spread->mean;
    spread->values++;
    spread->weight += weight;
    spread->mean += change * weight / spread->weight;
    spread->squares += weight * change * (value - spread->mean);
}

static inline void spread_widen(struct spread *spread, double low, double high)
{
    spread->min = fmin(spread->min, low);
    spread->max = fmax(spread->max, high);
}

// Unknown if there is only one value, and that is the mean of others which differ.
static inline double spread_sd(const struct spread *spread)
{
    if (spread->values == 1 && spread->min < spread->max)
        return NAN;
    return spread->weight > 0 ? sqrt(fmax(0, spread->squares) / spread->weight) : NAN;
}

// A quantity over time, as it is shown.
struct range {
    double min, mean, max, sd, limit;
};
