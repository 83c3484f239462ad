// The call tree as the page gets it: its stacks, their frames and functions, and the time at each in each
// bin.
#pragma once

#include "analysis/charts/tree.h"
#include "output/html/rows.h"

// The tree has been pruned.
void put_tree(struct page *page, struct texts *texts, const struct tree *tree);

// The member "nodes" of a series: the row of each.
void put_rows_of_nodes(struct page *page, const struct tree *tree, const struct analysis *analysis,
                       const uint32_t *rows_of_stacks);
