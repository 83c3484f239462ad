// Whether the ranks wait for each other, for which, and why.
#pragma once

#include "analysis/analysis.h"

// One row. Its figures are unknown unless at least two ranks call MPI.
struct sheet balance_sheet(const struct analysis *analysis);
