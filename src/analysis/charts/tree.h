// The call tree, with the time at each node in each bin, pruned to what a browser adds up quickly.
#pragma once

#include "analysis/diff/likeness.h"

struct load {
    uint32_t bin, stack;
    uint64_t is_wait;
    double time_us;
};

// The frames of nodes that stand for folded stacks. The second is for those that have a line of the user's in
// the folded part, whose time must not go to a line above it.
#define FOLDED (UINT32_MAX - 1)
#define FOLDED_OWN UINT32_MAX

struct tree {
    const struct profile *profile;
    const bool *is_own_file;
    VEC(struct load) loads;

    struct pruned {
        struct table nodes; // of struct stack, whose parents are nodes
        struct table cells; // of struct load, whose stacks are nodes
        uint32_t *node_of;  // by stack
        uint32_t
            *tip_of; // by stack, if it is folded and has time of its own, the node that has that time; else 0
        double folded_stacks, folded_cpu_us;
    } pruned;
};

// Of the selected samples, by step.
struct tree tree_of_run(const struct bins *steps);

// Of the CPU time before and after, which are bins 0 and 1. It fills a new profile, which must outlive it.
struct tree tree_of_sides(const struct side sides[2], struct profile *profile);

// Past a limit, the stacks with the least time are folded into one below their caller.
void tree_prune(struct tree *tree);
void tree_free(struct tree *tree);

// By node, the row that all its stacks with CPU time have; else NO_ROW. The caller frees it.
uint32_t *tree_rows_of_nodes(const struct tree *tree, const struct analysis *analysis,
                             const uint32_t *rows_of_stacks);
