#include "analysis/diff/noise.h"

// Of a figure, as standard deviations. Runs that follow each other agree better than runs a minute apart, so
// a batch's own spread understates the noise: each run is taken to vary at least so much, and each batch to
// drift.
#define LEAST_SPREAD 0.03
#define DRIFT 0.01

// For a whole number of degrees of freedom, the integral is a finite series in the angle's cosine.
static double student_tails(double t, size_t freedom)
{
    double angle = atan(t / sqrt((double)freedom)), cosine = cos(angle);
    double sum = 0, term = freedom % 2 ? cosine : 1;
    for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return 1 - (freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum);
}

double noise_critical_value(double chance, size_t freedom)
{
    double low = 0, high = 1e9;
    for (int step = 0; step < 60; step++) {
        double middle = (low + high) / 2;
        *((freedom ? student_tails(middle, freedom) : erfc(middle / M_SQRT2)) > chance ? &low : &high) =
            middle;
    }
    return high;
}

// The chance is rounded down to one of a few levels, so that a long table needs few such values.
static double cached_value(double *cache, double chance, size_t freedom)
{
    int level = (int)fmin(fmax(ceil(-2 * log2(chance)), 0), NOISE_LEVELS - 1);
    if (cache[level] == 0)
        cache[level] = noise_critical_value(exp2(-level / 2.0), freedom);
    return cache[level];
}

// If the work is the same then so is the spread, and a pooled t test holds. It is made on square roots, where
// a slow run's long tail weighs less, and a large figure's spread does not hide its fall to nothing.
// A few runs can agree by luck, so the bar is never less than what is known of the noise beforehand.
double noise_bar(struct noise *noise, const struct repeats sides[2], double chance)
{
    size_t freedom = noise->runs[0] + noise->runs[1] - 2;
    double squares = 0, weight = 0, roots = 0, known_variance = 0;
    for (int side = 0; side < 2; side++) {
        double runs = (double)noise->runs[side], mean_root = sides[side].sum_of_roots / runs;
        squares += fmax(0, sides[side].sum - runs * mean_root * mean_root);
        weight += 1 / runs;
        roots += sqrt(sides[side].sum / runs);
        known_variance +=
            sides[side].sampling_variance / (runs * runs) +
            pow(sides[side].sum / runs, 2) * (DRIFT * DRIFT + LEAST_SPREAD * LEAST_SPREAD / runs);
    }
    double bar = cached_value(noise->normal, chance, 0) * sqrt(known_variance);
    if (!freedom)
        return bar;
    double root_bar =
        cached_value(noise->student, chance, freedom) * sqrt(squares / (double)freedom * weight);
    return fmax(bar, root_bar * roots);
}
