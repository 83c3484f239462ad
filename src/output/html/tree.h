// The call tree as the page gets it: its stacks, their frames and functions, and the time at each in each
// bin.
#pragma once

#include "output/html/rows.h"
#include "profile/profile.h"

struct load {
    uint32_t bin, stack;
    uint64_t is_wait;
    double time_us;
};

struct tree {
    const struct profile *profile;
    const bool *is_own_file;
    VEC(struct load) loads;
};

// Past a limit, the stacks with the least time are folded into one below their caller.
void put_tree(struct page *page, struct texts *texts, const struct tree *tree);
