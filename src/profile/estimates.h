// The errors of the figures that come from sampling. docs/dev/architecture.md derives them.
#pragma once

#include <math.h>
#include <stdint.h>

#define NORMAL_95 1.96 // standard deviations that hold 95% of a normal distribution

// The 95% bound on any share, in points. `biased_part` of the CPU time, from 0 to 1, was not sampled fairly,
// and may belong anywhere. NaN with no samples, or if that part is NaN.
static inline double share_error_percent(double samples, double biased_part)
{
    double error = samples > 0 ? NORMAL_95 * 0.5 / sqrt(samples) + biased_part : NAN;
    return error > 1 ? 100 : 100 * error;
}

// A sample's variance is its weight times the period. This is what it gains by the part of its weight in
// which samples were skipped.
static inline uint64_t skip_variance_ms2(uint64_t skipped_ns, uint64_t weight_ns)
{
    return (uint64_t)((double)skipped_ns / 1e6 * (double)weight_ns / 1e6 + 0.5);
}

// A wait's variance is the sum of the squares of the times that its looks stand for. This is by how much it
// grows if a look that stood for `before_ns` comes to stand for `more_ns` too.
static inline uint64_t wait_variance_ms2(uint64_t before_ns, uint64_t more_ns)
{
    double before_ms = (double)before_ns / 1e6, more_ms = (double)more_ns / 1e6;
    return (uint64_t)(more_ms * (2 * before_ms + more_ms) + 0.5);
}

// The 95% bound on a wait's time.
static inline double wait_error_s(double variance_ms2)
{
    return NORMAL_95 * sqrt(variance_ms2) / 1e3;
}
