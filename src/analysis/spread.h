// The least, mean and greatest of some weighted values, and their standard deviation.
#pragma once

#include <math.h>

struct spread {
    double min, max;
    double weight, mean, squares; // by Welford's method
};

static const struct spread no_spread = {.min = NAN, .max = NAN};

static inline void spread_add(struct spread *spread, double value, double weight)
{
    double change = value - spread->mean;
    spread->weight += weight;
    spread->mean += change * weight / spread->weight;
    spread->squares += weight * change * (value - spread->mean);
}

static inline void spread_widen(struct spread *spread, double low, double high)
{
    spread->min = fmin(spread->min, low);
    spread->max = fmax(spread->max, high);
}

static inline double spread_sd(const struct spread *spread)
{
    return spread->weight > 0 ? sqrt(fmax(0, spread->squares) / spread->weight) : NAN;
}
