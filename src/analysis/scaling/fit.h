// Predicts the wall time on more cores than were measured.
#pragma once

#include <stddef.h>

enum { FIT_FEWEST_COUNTS = 3 };

struct measurement {
    double cores, wall_s;
    double error_s; // half of its 95% interval; above 0
};

struct forecast {
    double wall_s, low_s, high_s;
};

// The measurements are in the order of their cores. NaN if they have too few different counts.
struct forecast fit_predict(const struct measurement *measurements, size_t count, double cores);
