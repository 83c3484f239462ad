// The data of the page's memory charts.
#include "analysis/memory/chart.h"
#include "output/html/charts.h"
#include "output/html/tree.h"
#include "output/report/json.h"

// Begins an object, and leaves it open.
static void put_titled(struct page *page, const char *title)
{
    put_comma(page);
    buffer_text(&page->text, "{\"title\":");
    json_put_string(page, title);
}

void put_memory(struct page *page, struct texts *texts, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet stacks = memory_stacks_table.build(analysis);
    if (!stacks.row_count)
        return;
    put_key(page, "memory");
    buffer_text(&page->text, "{\"layers\":[");
    AUTO(bins_free) struct bins bins = bins_new(analysis, MOST_STEPS);
    AUTO(memory_layers_free) struct memory_layers layers = memory_layers_measure(&bins);
    for (size_t i = 0; i < layers.count; i++) {
        put_titled(page, layers.titles[i]);
        put_integers(page, "values", layers.bytes + i * bins_count(&bins), bins_count(&bins));
        buffer_text(&page->text, "}");
    }
    buffer_text(&page->text, "],\"others\":[");
    SHEET_EACH (memory_row, row, &stacks) {
        if (row->key.stack)
            continue;
        put_titled(page, row->what);
        buffer_format(&page->text, ",\"bytes\":%.0f}", row->resident_bytes);
    }
    buffer_text(&page->text, "]");
    AUTO(tree_free) struct tree tree = memory_tree(analysis, &stacks);
    put_tree(page, texts, &tree);
    buffer_text(&page->text, "}");
}
