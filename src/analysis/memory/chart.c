#include "analysis/memory/chart.h"

struct tree memory_tree(const struct analysis *analysis, const struct sheet *stacks)
{
    struct tree tree = {analysis->profile, analysis->is_own_file};
    SHEET_EACH (memory_row, row, stacks)
        if (row->key.stack && row->resident_bytes > 0)
            VEC_PUSH(&tree.loads, ((struct load){0, row->key.stack, false, row->resident_bytes}));
    tree_prune(&tree);
    return tree;
}
