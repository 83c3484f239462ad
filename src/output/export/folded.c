// A line for each path of calls: "main;solve;dgemm 12000", in microseconds of CPU time.
#include "analysis/code/calls.h"
#include "analysis/query/query.h"
#include "output/export/export.h"
#include "output/export/words.h"

static void put_path(struct page *page, const char *path, size_t size, uint64_t self_us)
{
    if (!self_us)
        return;
    buffer_append(&page->text, path, size);
    buffer_text(&page->text, " ");
    append_number(&page->text, self_us);
    page_end_line(page);
}

void export_folded(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet tree = query_run(analysis, &tree_table);
    AUTO(buffer_free) struct buffer path = {0};
    AUTO(vec_free) VEC(size_t) sizes = {0}; // of the path above each depth
    VEC_PUSH(&sizes, 0);
    SHEET_EACH (tree_row, row, &tree) {
        sizes.count = (size_t)row->depth + 1;
        path.size = sizes.items[sizes.count - 1];
        buffer_text(&path, path.size ? ";" : "");
        append_without(&path, row->function, ";", ',');
        VEC_PUSH(&sizes, path.size);
        put_path(page, path.bytes, path.size, (uint64_t)llround(row->self_s * 1e6));
    }
    put_path(page, "[unknown]", sizeof "[unknown]" - 1, analysis->stacks[0].self_us);
}
