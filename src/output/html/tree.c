#include "output/html/tree.h"

#include "analysis/place.h"
#include "analysis/query/series.h"
#include "core/alloc.h"

// The page knows frames and functions by their places in the order of first use.
static uint32_t renumber(struct table *used, uint32_t id)
{
    return table_index(used, table_upsert(used, &id, NULL));
}

// Each list is of one kind of number, which compresses best. A frame is 0 when it is first used.
static void put_nodes(struct page *page, const struct pruned *pruned, struct table *frames)
{
    buffer_text(&page->text, ",\"parents\":[");
    TABLE_EACH (const struct stack, node, &pruned->nodes)
        put_integer(page, table_index(&pruned->nodes, node) - node->parent);
    buffer_text(&page->text, "],\"frames\":[");
    TABLE_EACH (const struct stack, node, &pruned->nodes) {
        uint32_t known = frames->count, frame = renumber(frames, node->frame);
        put_integer(page, frame < known ? frame + 1 : 0);
    }
    struct load before = {0};
    buffer_text(&page->text, "],\"cells\":{\"steps\":[");
    TABLE_EACH (const struct load, cell, &pruned->cells)
        put_change(page, &before.bin, cell->bin);
    buffer_text(&page->text, "],\"nodes\":[");
    TABLE_EACH (const struct load, cell, &pruned->cells)
        put_change(page, &before.stack, cell->stack);
    buffer_text(&page->text, "],\"times_us\":[");
    TABLE_EACH (const struct load, cell, &pruned->cells)
        put_integer(page, cell->is_wait ? -cell->time_us : cell->time_us);
    buffer_text(&page->text, "]}");
}

// Only a line whose text the page may have is of use.
static void put_frames(struct page *page, struct texts *texts, const struct profile *profile,
                       const struct table *frames, struct table *functions)
{
    static const struct field fields[] = {
        {"func", FIELD_INTEGER}, {"file", FIELD_INTEGER}, {"line", FIELD_INTEGER}, {0}};
    AUTO(alloc_free) bool *has_text = alloc_zeroed(profile_count(profile, ROW_FILE), sizeof *has_text);
    TABLE_EACH (const struct source, source, &profile->tables[ROW_SOURCE])
        has_text[source->file] = true;
    AUTO(sheet_free) struct sheet sheet = sheet_new(profile, fields);
    double before = 0;
    TABLE_EACH (const uint32_t, id, frames) {
        const struct frame *frame = profile_frame(profile, *id >= FOLDED ? 0 : *id);
        double function = renumber(functions, *id >= FOLDED ? FOLDED : frame->function);
        bool is_shown = has_text[frame->file];
        sheet_add(&sheet,
                  (union cell[]){cell_number(function - before), cell_number(is_shown ? frame->file : 0),
                                 cell_number(is_shown ? frame->line : 0)});
        before = function;
    }
    put_rows(page, texts, "places", &sheet);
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
    put_frames(page, texts, tree->profile, &frames, &functions);
    put_functions(page, texts, tree, &functions);
    put_files(page, texts, tree);
    buffer_text(&page->text, "}");
}

// Most nodes have their parent's row, or that of the last node with their frame, and those take a code. Where
// both would do, the last code is repeated. Any other row is written as its change from the last such. The
// first node of each frame is in a list of its own, so that the other is nearly all one code.
void put_rows_of_nodes(struct page *page, const struct tree *tree, const struct analysis *analysis,
                       const uint32_t *rows_of_stacks)
{
    static const char as_parent[] = "false", as_frame[] = "true";
    AUTO(alloc_free) uint32_t *rows = tree_rows_of_nodes(tree, analysis, rows_of_stacks);
    AUTO(table_free) struct table frames = SET_OF(uint32_t);
    AUTO(alloc_free) uint32_t *by_frame = alloc_zeroed(tree->pruned.nodes.count, sizeof *by_frame);
    AUTO(page_close) struct page firsts = page_draft(page, NULL);
    buffer_text(&firsts.text, "[");
    buffer_text(&page->text, ",\"nodes\":[");
    const char *code = as_frame;
    for (uint32_t id = 0, before = 0; id < tree->pruned.nodes.count; id++) {
        const struct stack *node = table_row(&tree->pruned.nodes, id);
        uint32_t known = frames.count, frame = renumber(&frames, node->frame);
        struct page *list = frame < known ? page : &firsts;
        bool is_as_frame = frame < known && by_frame[frame] == rows[id];
        bool is_as_parent = id && rows[node->parent] == rows[id];
        if (is_as_frame || is_as_parent) {
            code = is_as_frame && is_as_parent ? code : is_as_frame ? as_frame : as_parent;
            put_comma(list);
            buffer_text(&list->text, code);
        } else {
            put_change(list, &before, rows[id] + 1); // NO_ROW becomes 0
        }
        by_frame[frame] = rows[id];
    }
    buffer_format(&page->text, "],\"firsts\":%.*s]", (int)firsts.text.size, firsts.text.bytes);
}
