// Memory for the page's charts.
#pragma once

#include "analysis/charts/tree.h"
#include "analysis/memory/lines.h"
#include "analysis/query/bins.h"

enum { MOST_LAYERS = 6 };

// The lines that ever held most, and a last layer for all the rest.
struct memory_layers {
    size_t count;
    char *titles[MOST_LAYERS];
    double *bytes; // by layer, and then at the end of each bin
};

struct memory_layers memory_layers_measure(const struct bins *bins);
void memory_layers_free(struct memory_layers *layers);

// Of the rows of memory_stacks_table that have a stack. Its loads are bytes, in bin 0.
struct tree memory_tree(const struct analysis *analysis, const struct sheet *stacks);
