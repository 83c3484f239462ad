#include "analysis/charts/tree.h"

#include "analysis/query/query.h"
#include "core/alloc.h"

// What a browser adds up within a few tens of milliseconds.
enum { MOST_NODES = 50000, MOST_CELLS = 400000 };

static void pruned_free(struct pruned *pruned)
{
    table_free(&pruned->nodes);
    table_free(&pruned->cells);
    alloc_free(&pruned->node_of);
    alloc_free(&pruned->tip_of);
}

// By stack, its share of the CPU time plus its share of the waits, so that idle threads crowd nothing out.
static float *weigh_stacks(const struct tree *tree)
{
    uint32_t count = profile_count(tree->profile, ROW_STACK);
    double whole_us[2] = {0};
    VEC_EACH (load, &tree->loads)
        whole_us[load->is_wait] += load->time_us;
    float *weights = alloc_zeroed(count, sizeof *weights);
    VEC_EACH (load, &tree->loads)
        weights[load->stack] += (float)(load->time_us / fmax(1, whole_us[load->is_wait]));
    for (uint32_t id = count - 1; id > 0; id--)
        weights[profile_stack(tree->profile, id)->parent] += weights[id];
    return weights;
}

// The weight that at most `most` stacks exceed.
static float find_cutoff(const float *weights, uint32_t count, uint32_t most)
{
    enum { FINEST_BITS = 30 };
    for (int step = 0;; step++) {
        float cutoff = step ? exp2f((float)step / 2 - FINEST_BITS) : 0;
        uint32_t heavier = 0;
        for (uint32_t id = 1; id < count && heavier <= most; id++)
            heavier += weights[id] > cutoff;
        if (heavier <= most)
            return cutoff;
    }
}

// By frame, whether a thousandth of the CPU time is its own.
static bool *find_hot_frames(const struct tree *tree)
{
    uint32_t count = profile_count(tree->profile, ROW_FRAME);
    AUTO(alloc_free) double *self_us = alloc_zeroed(count, sizeof *self_us);
    double whole_us = 0;
    VEC_EACH (load, &tree->loads) {
        self_us[profile_stack(tree->profile, load->stack)->frame] += load->is_wait ? 0 : load->time_us;
        whole_us += load->is_wait ? 0 : load->time_us;
    }
    bool *is_hot = alloc_zeroed(count, sizeof *is_hot);
    for (uint32_t id = 1; id < count; id++)
        is_hot[id] = self_us[id] > whole_us / 1000;
    return is_hot;
}

static uint32_t define_node(struct table *nodes, uint32_t parent, uint32_t frame)
{
    return table_index(nodes, table_upsert(nodes, &(struct stack){parent, frame}, NULL));
}

// Returns each stack's node.
static uint32_t *define_nodes(const struct tree *tree, const float *weights, float cutoff,
                              struct table *nodes)
{
    uint32_t count = profile_count(tree->profile, ROW_STACK), *node_of = alloc_zeroed(count, sizeof *node_of);
    table_append(nodes, &(struct stack){0});
    for (uint32_t id = 1; id < count; id++) {
        const struct stack *stack = profile_stack(tree->profile, id);
        uint32_t parent = node_of[stack->parent];
        if (weights[id] > cutoff) {
            node_of[id] = define_node(nodes, parent, stack->frame);
        } else if (weights[id] > 0) {
            const struct stack *above = table_row(nodes, parent);
            const struct frame *frame = profile_frame(tree->profile, stack->frame);
            bool is_own = above->frame == FOLDED_OWN || (frame->line && tree->is_own_file[frame->file]);
            node_of[id] = define_node(nodes, above->frame >= FOLDED ? above->parent : parent,
                                      is_own ? FOLDED_OWN : FOLDED);
        }
    }
    return node_of;
}

// A hot line that very many paths lead to stays in sight, below the node that they are folded into.
static struct pruned prune(const struct tree *tree, const float *weights, uint32_t most_nodes)
{
    uint32_t count = profile_count(tree->profile, ROW_STACK);
    float cutoff = find_cutoff(weights, count, most_nodes);
    struct pruned pruned = {{.row_size = sizeof(struct stack), .key_size = sizeof(struct stack)},
                            TABLE_OF(struct load, time_us)};
    const uint32_t *node_of = pruned.node_of = define_nodes(tree, weights, cutoff, &pruned.nodes);
    pruned.tip_of = alloc_zeroed(count, sizeof *pruned.tip_of);
    AUTO(alloc_free) bool *is_hot = cutoff > 0 ? find_hot_frames(tree) : NULL;

    VEC_EACH (load, &tree->loads) {
        struct load key = {load->bin, node_of[load->stack], load->is_wait};
        if (is_hot && load->stack && weights[load->stack] <= cutoff) {
            uint32_t tip = profile_stack(tree->profile, load->stack)->frame;
            key.stack = is_hot[tip] ? define_node(&pruned.nodes, key.stack, tip) : key.stack;
            pruned.folded_stacks += !pruned.tip_of[load->stack];
            pruned.folded_cpu_us += load->is_wait ? 0 : load->time_us;
            pruned.tip_of[load->stack] = key.stack;
        }
        ((struct load *)table_upsert(&pruned.cells, &key, NULL))->time_us += load->time_us;
    }
    return pruned;
}

void tree_prune(struct tree *tree)
{
    AUTO(alloc_free) float *weights = weigh_stacks(tree);
    struct pruned *pruned = &tree->pruned;
    *pruned = prune(tree, weights, MOST_NODES);
    for (uint32_t most = MOST_NODES / 2;
         most && (pruned->cells.count > MOST_CELLS || pruned->nodes.count > 2 * MOST_NODES); most /= 2) {
        pruned_free(pruned);
        *pruned = prune(tree, weights, most);
    }
}

struct tree tree_of_run(const struct bins *steps)
{
    const struct analysis *analysis = steps->analysis;
    struct tree tree = {analysis->profile, analysis->is_own_file};
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE])
        if (analysis_selects(analysis, sample) && sample->weight)
            VEC_PUSH(&tree.loads,
                     ((struct load){bin_of_thread_row(steps, sample->thread, sample->time_us), sample->stack,
                                    sample->state != STATE_RUNNING, (double)sample->weight}));
    tree_prune(&tree);
    vec_free(&tree.loads);
    return tree;
}

void tree_free(struct tree *tree)
{
    vec_free(&tree->loads);
    pruned_free(&tree->pruned);
}

uint32_t *tree_rows_of_nodes(const struct tree *tree, const struct analysis *analysis,
                             const uint32_t *rows_of_stacks)
{
    const struct pruned *pruned = &tree->pruned;
    uint32_t *rows = alloc_zeroed(pruned->nodes.count, sizeof *rows);
    AUTO(alloc_free) bool *is_set = alloc_zeroed(pruned->nodes.count, sizeof *is_set);
    for (uint32_t id = 0; id < profile_count(tree->profile, ROW_STACK); id++)
        for (int is_tip = 0; is_tip <= 1 && analysis->stacks[id].size; is_tip++) {
            uint32_t node = is_tip && pruned->tip_of[id] ? pruned->tip_of[id] : pruned->node_of[id];
            rows[node] = !is_set[node] || rows[node] == rows_of_stacks[id] ? rows_of_stacks[id] : NO_ROW;
            is_set[node] = true;
        }
    for (uint32_t node = 0; node < pruned->nodes.count; node++)
        rows[node] = is_set[node] ? rows[node] : NO_ROW;
    return rows;
}
