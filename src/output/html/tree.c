#include "output/html/tree.h"

#include "analysis/place.h"
#include "core/alloc.h"

// What a browser adds up within a few tens of milliseconds.
enum { MOST_NODES = 50000, MOST_CELLS = 400000 };

// The frames of nodes that stand for folded stacks. The second is for those that have a line of the user's in
// the folded part, whose time must not go to a line above it.
#define FOLDED (UINT32_MAX - 1)
#define FOLDED_OWN UINT32_MAX

struct pruned {
    struct table nodes; // of struct stack, whose parents are nodes
    struct table cells; // of struct load, whose stacks are nodes
    double folded_stacks, folded_cpu_us;
};

static void pruned_free(struct pruned *pruned)
{
    table_free(&pruned->nodes);
    table_free(&pruned->cells);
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
    AUTO(alloc_free) uint32_t *node_of = define_nodes(tree, weights, cutoff, &pruned.nodes);
    AUTO(alloc_free) bool *is_hot = cutoff > 0 ? find_hot_frames(tree) : NULL;
    AUTO(alloc_free) bool *is_counted = alloc_zeroed(count, sizeof *is_counted);
    VEC_EACH (load, &tree->loads) {
        struct load key = {load->bin, node_of[load->stack], load->is_wait};
        if (is_hot && load->stack && weights[load->stack] <= cutoff) {
            uint32_t tip = profile_stack(tree->profile, load->stack)->frame;
            key.stack = is_hot[tip] ? define_node(&pruned.nodes, key.stack, tip) : key.stack;
            pruned.folded_stacks += !is_counted[load->stack];
            pruned.folded_cpu_us += load->is_wait ? 0 : load->time_us;
            is_counted[load->stack] = true;
        }
        ((struct load *)table_upsert(&pruned.cells, &key, NULL))->time_us += load->time_us;
    }
    return pruned;
}

// The page knows frames and functions by their places in the order of first use.
static uint32_t renumber(struct table *used, uint32_t id)
{
    return table_index(used, table_upsert(used, &id, NULL));
}

static void put_nodes(struct page *page, const struct pruned *pruned, struct table *frames)
{
    put_key(page, "nodes");
    buffer_text(&page->text, "[");
    struct stack node_before = {0};
    TABLE_EACH (const struct stack, node, &pruned->nodes) {
        put_change(page, &node_before.parent, node->parent);
        put_change(page, &node_before.frame, renumber(frames, node->frame));
    }
    buffer_text(&page->text, "],\"cells\":[");
    struct load cell_before = {0};
    TABLE_EACH (const struct load, cell, &pruned->cells) {
        put_change(page, &cell_before.bin, cell->bin);
        put_change(page, &cell_before.stack, cell->stack);
        put_integer(page, (double)cell->is_wait);
        put_integer(page, cell->time_us);
    }
    buffer_text(&page->text, "]");
}

static void put_frames(struct page *page, const struct profile *profile, const struct table *frames,
                       struct table *functions)
{
    put_key(page, "frames");
    buffer_text(&page->text, "[");
    uint32_t before = 0;
    TABLE_EACH (const uint32_t, id, frames) {
        const struct frame *frame = *id >= FOLDED ? &(struct frame){FOLDED} : profile_frame(profile, *id);
        put_change(page, &before, renumber(functions, frame->function));
        put_integer(page, frame->file);
        put_integer(page, *id == FOLDED_OWN ? -1.0 : frame->line);
    }
    buffer_text(&page->text, "]");
}

static const char *kind_of(const struct tree *tree, const struct function *function)
{
    if (!function->name || function->flags & FUNCTION_MARKER)
        return "remark";
    if (function->flags & FUNCTION_MPI)
        return "mpi";
    if (tree->is_own_file[function->file])
        return "own";
    return function->language == LANGUAGE_PYTHON || function->language == LANGUAGE_R ? "script" : "library";
}

static void put_functions(struct page *page, struct texts *texts, const struct tree *tree,
                          const struct table *functions)
{
    static const struct field fields[] = {{"name", FIELD_FUNCTION}, {"module", FIELD_PATH},
                                          {"kind", FIELD_TEXT},     {"file", FIELD_INTEGER},
                                          {"line", FIELD_INTEGER},  {0}};
    const struct profile *profile = tree->profile;
    AUTO(sheet_free) struct sheet sheet = sheet_new(profile, fields);
    TABLE_EACH (const uint32_t, id, functions) {
        const struct function *function = profile_function(profile, *id == FOLDED ? 0 : *id);
        sheet_add(&sheet,
                  (union cell[]){*id == FOLDED ? cell_text("[folded]") : cell_function(profile, *id),
                                 cell_module(profile, function->module), cell_text(kind_of(tree, function)),
                                 cell_number(function->file), cell_number(function->line)});
    }
    put_rows(page, texts, "functions", &sheet);
}

static void put_files(struct page *page, struct texts *texts, const struct tree *tree)
{
    static const struct field fields[] = {
        {"path", FIELD_PATH}, {"own", FIELD_FLAG}, {"stale", FIELD_FLAG}, {0}};
    AUTO(sheet_free) struct sheet sheet = sheet_new(tree->profile, fields);
    for (uint32_t id = 0; id < profile_count(tree->profile, ROW_FILE); id++)
        sheet_add(&sheet, (union cell[]){cell_file(tree->profile, id), cell_number(tree->is_own_file[id]),
                                         cell_is_stale(tree->profile, &(struct frame){.file = id})});
    put_rows(page, texts, "files", &sheet);
}

void put_tree(struct page *page, struct texts *texts, const struct tree *tree)
{
    AUTO(alloc_free) float *weights = weigh_stacks(tree);
    AUTO(pruned_free) struct pruned pruned = prune(tree, weights, MOST_NODES);
    for (uint32_t most = MOST_NODES / 2;
         most && (pruned.cells.count > MOST_CELLS || pruned.nodes.count > 2 * MOST_NODES); most /= 2) {
        pruned_free(&pruned);
        pruned = prune(tree, weights, most);
    }
    AUTO(table_free) struct table frames = {.row_size = sizeof(uint32_t), .key_size = sizeof(uint32_t)};
    AUTO(table_free) struct table functions = frames;
    put_key(page, "tree");
    buffer_format(&page->text, "{\"folded_stacks\":%.0f,\"folded_cpu_us\":%.0f", pruned.folded_stacks,
                  pruned.folded_cpu_us);
    put_nodes(page, &pruned, &frames);
    put_frames(page, tree->profile, &frames, &functions);
    put_functions(page, texts, tree, &functions);
    put_files(page, texts, tree);
    buffer_text(&page->text, "}");
}
