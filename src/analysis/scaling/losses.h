// The core time that a point of a study uses beyond the ideal, by cause and by place.
#pragma once

#include "analysis/scaling/study.h"

// A table of struct spending, whose seconds are what is lost there.
struct table losses_measure(const struct point *base, const struct point *point, bool is_weak);

// Rows of struct loss, the largest first.
struct sheet losses_sheet(const struct table *losses, const struct point *point,
                          const struct catalogue *catalogue, bool by_function);

enum cause largest_cause(const double seconds[CAUSES]);
