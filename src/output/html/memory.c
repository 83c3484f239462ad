// The data of the page's flame graph of memory.
#include "analysis/memory/chart.h"
#include "output/html/charts.h"
#include "output/html/tree.h"
#include "output/report/json.h"

void put_memory(struct page *page, struct texts *texts, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet stacks = memory_stacks_table.build(analysis);
    if (!stacks.row_count)
        return;
    put_key(page, "memory");
    buffer_text(&page->text, "{\"others\":[");
    SHEET_EACH (memory_row, row, &stacks) {
        if (row->key.stack)
            continue;
        put_comma(page);
        buffer_text(&page->text, "{\"title\":");
        json_put_string(page, row->what);
        buffer_format(&page->text, ",\"bytes\":%.0f}", row->resident_bytes);
    }
    buffer_text(&page->text, "]");
    AUTO(tree_free) struct tree tree = memory_tree(analysis, &stacks);
    put_tree(page, texts, &tree);
    buffer_text(&page->text, "}");
}
