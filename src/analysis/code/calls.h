// Who calls whom.
#pragma once

#include "analysis/query/spec.h"

// The call tree by function, in preorder, the largest branch first. A function that calls itself is one row.
struct tree_row {
    double depth;
    const char *function, *module;
    double self_s, total_s, self_percent, total_percent;
};

extern const struct table_spec tree_table;

// Finds the string that is a function's whole name, from that or from a part of just one.
struct error *function_resolve_name(const struct analysis *analysis, const char *wanted, uint32_t *name);

// The lines that call a function, with the time under each. The times add up to the function's total.
// The view's value is as for function_resolve_name.
extern const struct table_spec callers_table;
