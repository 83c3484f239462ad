#include "output/html/tree.h"

#include "analysis/place.h"
#include "analysis/query/series.h"
#include "core/alloc.h"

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
    TABLE_EACH (const uint32_t, id, frames)
        put_change(page, &before,
                   renumber(functions, *id >= FOLDED ? FOLDED : profile_frame(profile, *id)->function));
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
    const struct pruned *pruned = &tree->pruned;
    AUTO(table_free) struct table frames = {.row_size = sizeof(uint32_t), .key_size = sizeof(uint32_t)};
    AUTO(table_free) struct table functions = frames;
    put_key(page, "tree");
    buffer_format(&page->text, "{\"folded_stacks\":%.0f,\"folded_cpu_us\":%.0f", pruned->folded_stacks,
                  pruned->folded_cpu_us);
    put_nodes(page, pruned, &frames);
    put_frames(page, tree->profile, &frames, &functions);
    put_functions(page, texts, tree, &functions);
    put_files(page, texts, tree);
    buffer_text(&page->text, "}");
}

// Most nodes have their parent's row, or that of the last node with their frame, and those take a code.
void put_rows_of_nodes(struct page *page, const struct tree *tree, const struct analysis *analysis,
                       const uint32_t *rows_of_stacks)
{
    enum { NONE = -1, AS_PARENT = -2, AS_FRAME = -3 };
    AUTO(alloc_free) uint32_t *rows = tree_rows_of_nodes(tree, analysis, rows_of_stacks);
    AUTO(alloc_free)
    uint32_t *last_nodes = alloc_zeroed(profile_count(tree->profile, ROW_FRAME), sizeof *last_nodes);
    buffer_text(&page->text, ",\"nodes\":[");
    for (uint32_t id = 0; id < tree->pruned.nodes.count; id++) {
        const struct stack *node = table_row(&tree->pruned.nodes, id);
        uint32_t last = node->frame < FOLDED ? last_nodes[node->frame] : 0;
        put_integer(page, last && rows[last] == rows[id]         ? AS_FRAME
                          : id && rows[node->parent] == rows[id] ? AS_PARENT
                          : rows[id] == NO_ROW                   ? NONE
                                                                 : (double)rows[id]);
        if (node->frame < FOLDED)
            last_nodes[node->frame] = id;
    }
    buffer_text(&page->text, "]");
}
