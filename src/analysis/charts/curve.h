// A quantity over time, bin by bin, for sparklines, timelines and heat maps.
#pragma once

#include "analysis/query/stretch.h"

enum curve_kind { CURVE_MEAN, CURVE_PEAK, CURVE_SUM }; // a mean is weighted by time

struct curve {
    const struct bins *bins;
    enum curve_kind kind;
    double *values; // by row, and then by bin; NaN where nothing was seen
    double *weights;
};

struct curve curve_new(const struct bins *bins, enum curve_kind kind, size_t rows);
void curve_free(struct curve *curve);

// Both ignore NaN.
void curve_add(struct curve *curve, size_t row, struct when when, double value);
void curve_add_to_bin(struct curve *curve, size_t row, uint32_t bin, double value, double weight);

// Of the whole job. CPU use is in percent of a core and CPU time in microseconds, and memory is the peak.
enum job_curve { JOB_CPU, JOB_MEMORY, JOB_READ, JOB_WRITTEN, JOB_CPU_TIME };
struct curve curve_of_job(const struct bins *bins, enum job_curve which);

// Copies its first row out, and frees it.
void curve_take(struct curve curve, double *values);
