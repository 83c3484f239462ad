// The trees of all threads as one.
#pragma once

#include "job/regions/tree.h"

// A node of one thread. The first with a path stands for the others.
struct member {
    const struct node *node;
    struct member *twin; // the next with the same path
    struct member *first, *parent, *child, *last_child, *sibling;
    size_t depth;
};

// Returns a root that stands for no region, or null if there is no memory; free it. Mistakes are among its
// children.
struct member *merge_threads(void);

// In preorder; null after the last.
const struct member *member_next(const struct member *member);
