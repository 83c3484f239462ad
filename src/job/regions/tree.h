// The regions that one thread has entered. Only that thread changes it. Others may follow `nodes` and `next`,
// and read what they find: nothing is ever freed.
#pragma once

#include "channel/regions.h"
#include "job/regions/name.h"

#include <stdatomic.h>

// A region's figures on one core.
struct account {
    volatile uint64_t *totals; // by enum region_counter
    uint32_t cpu_number;       // as in region_key
    struct account *_Atomic next;
    volatile uint64_t **_Atomic events; // a TALLY_EVENTS for each set, or null
};

static inline void region_count_call(volatile uint64_t *totals, uint64_t ticks)
{
    totals[REGION_TIME] += ticks;
    if (UNLIKELY(!totals[REGION_CALLS]++ || ticks < totals[REGION_SHORTEST]))
        totals[REGION_SHORTEST] = ticks;
    if (UNLIKELY(ticks > totals[REGION_LONGEST]))
        totals[REGION_LONGEST] = ticks;
}

// A region under one parent, or a mistake that was made in that parent.
struct node {
    struct name name;
    uint32_t id;
    uint32_t open_calls;
    struct account first;

    const struct node *parent; // may be another thread's, for a member of a team
    const struct tree *tree;
    struct name stem; // of a numbered region: the name before the number; else empty
    long number;
    struct mark *marks; // the counters as the open call began
    enum region_mistake mistake;
    bool takes_any_name; // it stands for those that did not fit
    struct node *next;
    char text[];
};

// A name under a parent leads to a child, or in a recursion back to an ancestor.
struct branch {
    const void *from;
    struct node *to;
};

struct tree {
    struct branch *branches; // open addressing
    size_t mask, branch_count, mistake_count;
    struct node *_Atomic nodes;
};

// False if there is no memory.
bool tree_open(struct tree *tree);

// Each kind of mistake has branches of its own from a parent.
static inline const void *branch_origin(const struct node *parent, enum region_mistake mistake)
{
    return (const char *)parent + mistake;
}

// The branch for the name, or else the empty one where it would go.
static inline struct branch *tree_branch(const struct tree *tree, const void *from, const struct name *name)
{
    for (size_t i = name_hash(name, (uintptr_t)from);; i++) {
        struct branch *branch = &tree->branches[i & tree->mask];
        if (LIKELY(branch->from == from && name_equals(name, &branch->to->name)) || !branch->from)
            return branch;
    }
}

// The node for the name, which is added if it is new. Null if there is no memory.
struct node *tree_node(struct tree *tree, const struct node *parent, const struct name *name,
                       enum region_mistake mistake, uint32_t cpu_number);

// The account to which a call on that core goes.
struct account *node_account(struct node *node, uint32_t cpu_number);
