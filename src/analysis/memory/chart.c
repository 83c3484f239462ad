#include "analysis/memory/chart.h"

#include "core/alloc.h"

struct line {
    struct memory_key key;
    double most_bytes, bytes; // in any bin, and in the present one
    size_t layer;
};

struct level {
    uint32_t bin, line;
    double bytes;
};

static int largest_first(const void *first, const void *second)
{
    return COMPARE((*(struct line *const *)second)->most_bytes, (*(struct line *const *)first)->most_bytes);
}

struct memory_layers memory_layers_measure(const struct bins *bins)
{
    const struct analysis *analysis = bins->analysis;
    AUTO(table_free) struct table lines = TABLE_OF(struct line, most_bytes);
    AUTO(vec_free) VEC(struct level) levels = {0};
    for (uint32_t bin = 0; bin < bins_count(bins); bin++) {
        AUTO(alloc_free)
        struct holdings *ranks = memory_snapshots_at(analysis, NULL, bins->edges_us.items[bin + 1]);
        for (uint32_t id = 1; id <= analysis->job.rank_count; id++) {
            const struct rank_span *span = &analysis->job.ranks[id];
            if (span->end && (double)(span->offset_us + span->wall_us) <= bins->edges_us.items[bin])
                continue;
            HOLDINGS_EACH (row, ranks[id]) {
                struct memory_key key = memory_key_of(analysis, row);
                ((struct line *)table_upsert(&lines, &key, NULL))->bytes += 1024 * (double)row->resident_kib;
            }
        }
        TABLE_EACH (struct line, line, &lines) {
            if (line->bytes > 0)
                VEC_PUSH(&levels, (struct level){bin, table_index(&lines, line), line->bytes});
            line->most_bytes = fmax(line->most_bytes, line->bytes);
            line->bytes = 0;
        }
    }

    AUTO(vec_free) VEC(struct line *) order = {0};
    TABLE_EACH (struct line, line, &lines)
        VEC_PUSH(&order, line);
    VEC_SORT(&order, largest_first);
    struct memory_layers layers = {MIN(order.count, MOST_LAYERS)};
    for (size_t i = 0; i < order.count; i++) {
        order.items[i]->layer = MIN(i, layers.count - 1);
        if (i < layers.count)
            layers.titles[i] = i + 1 == layers.count && order.count > layers.count
                                   ? text_copy("all the rest")
                                   : memory_key_title(analysis, order.items[i]->key);
    }
    layers.bytes = alloc_zeroed(layers.count * bins_count(bins) + 1, sizeof *layers.bytes);
    VEC_EACH (level, &levels)
        layers
            .bytes[((struct line *)table_row(&lines, level->line))->layer * bins_count(bins) + level->bin] +=
            level->bytes;
    return layers;
}

void memory_layers_free(struct memory_layers *layers)
{
    for (size_t i = 0; i < layers->count; i++)
        free(layers->titles[i]);
    free(layers->bytes);
}

struct tree memory_tree(const struct analysis *analysis, const struct sheet *stacks)
{
    struct tree tree = {analysis->profile, analysis->is_own_file};
    SHEET_EACH (memory_row, row, stacks)
        if (row->key.stack && row->resident_bytes > 0)
            VEC_PUSH(&tree.loads, ((struct load){0, row->key.stack, false, row->resident_bytes}));
    tree_prune(&tree);
    return tree;
}
