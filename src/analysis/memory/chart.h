// Memory for the page's flame graph.
#pragma once

#include "analysis/charts/tree.h"
#include "analysis/memory/lines.h"

// Of the rows of memory_stacks_table that have a stack. Its loads are bytes, in bin 0.
struct tree memory_tree(const struct analysis *analysis, const struct sheet *stacks);
