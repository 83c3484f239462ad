// Who calls whom.
#pragma once

#include "analysis/analysis.h"

// The call tree by function, in preorder, the largest branch first. A function that calls itself is one row.
struct sheet tree_sheet(const struct analysis *analysis);

// The lines that call a function, with the time under each. The times add up to the function's total.
// `name` is a whole name, or else a part of just one; it is an error if it is neither.
struct error *callers_sheet(const struct analysis *analysis, const char *name, struct sheet *sheet);
