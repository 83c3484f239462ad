// How a figure is spread over some runs.
#pragma once

#include "analysis/sets/run.h"

typedef VEC(double) value_list;

// Those that are known, from the least.
value_list values_of(const run_list *runs, enum measured figure);
void values_sort(value_list *values);

// The least value that so large a share of them does not exceed. NaN if there are none.
double quantile(const value_list *values, double share);

// The median, and the median distance from it. Outliers move neither.
struct norm {
    double median, distance;
};

void norms_measure(const run_list *runs, struct norm norms[RUN_FIGURES]);
