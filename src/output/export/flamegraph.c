// The call tree as an SVG, with no script: a box for each function, as wide as its CPU time.
#include "analysis/code/calls.h"
#include "analysis/figures.h"
#include "analysis/query/query.h"
#include "base/hash.h"
#include "core/file.h"
#include "output/export/export.h"
#include "output/report/glyphs.h"

#include <string.h>

enum { WIDTH = 1200, MARGIN = 10, HEADER = 36, ROW_HEIGHT = 17, TEXT_INSET = 3, LEAST_COLUMNS = 3 };

#define COLUMN_WIDTH 7.25 // of the font
#define LEAST_BOX_WIDTH 0.2

struct box {
    const char *name, *module;
    double start_s, total_s;
    size_t depth;
};

static void put_escaped(struct page *page, const char *text, size_t columns)
{
    AUTO(buffer_free) struct buffer safe = {0};
    glyphs_append(&safe, text);
    glyphs_fit(&safe, columns, CUT_NAME);
    for (const char *at = safe.bytes; *at;) {
        const char *start = at;
        uint32_t character = glyph_next(&at);
        if (character == '<' || character == '>' || character == '&')
            buffer_format(&page->text, "&#%u;", character);
        else if ((character | 1) != 0xffff) // XML has no way to write these two
            buffer_append(&page->text, start, (size_t)(at - start));
    }
}

// A library keeps one hue, and its functions differ a little.
static void put_box(struct page *page, const struct box *box, double whole_s, size_t deepest)
{
    double scale = (WIDTH - 2 * MARGIN) / whole_s, x = MARGIN + box->start_s * scale,
           width = box->total_s * scale;
    size_t y = HEADER + (deepest - box->depth) * ROW_HEIGHT;
    const char *module = path_name(box->module ? box->module : "");
    uint64_t hue = hash_bytes(module, strlen(module)) % 360,
             lightness = 70 + hash_bytes(box->name, strlen(box->name)) % 14;
    buffer_text(&page->text, "<g><title>");
    put_escaped(page, box->name, SIZE_MAX);
    buffer_format(&page->text, ": %.3f s, %s%s", box->total_s,
                  figure_percent(100 * box->total_s / whole_s).text, *module ? ", in " : "");
    put_escaped(page, module, SIZE_MAX);
    buffer_format(
        &page->text,
        "</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"hsl(%ju,65%%,%ju%%)\"/>", x,
        y, width, ROW_HEIGHT - 1, (uintmax_t)hue, (uintmax_t)lightness);
    double columns = (width - 2 * TEXT_INSET) / COLUMN_WIDTH;
    if (columns >= LEAST_COLUMNS) {
        buffer_format(&page->text, "<text x=\"%.2f\" y=\"%zu\">", x + TEXT_INSET, y + ROW_HEIGHT - 5);
        put_escaped(page, box->name, (size_t)columns);
        buffer_text(&page->text, "</text>");
    }
    buffer_text(&page->text, "</g>");
    page_end_line(page);
}

void export_flamegraph(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet tree = query_run(analysis, &tree_table);
    double whole_s = analysis->sampled_us / 1e6;
    AUTO(vec_free) VEC(struct box) boxes = {0};
    AUTO(vec_free) VEC(double) next_starts = {0}; // by depth
    if (whole_s > 0)
        VEC_PUSH(&boxes, ((struct box){"all", .total_s = whole_s}));
    VEC_PUSH(&next_starts, 0);
    size_t deepest = 0;
    SHEET_EACH (tree_row, row, &tree) {
        double total_s = row->total_s;
        size_t depth = next_starts.count = (size_t)row->depth + 1;
        double start_s = next_starts.items[depth - 1];
        next_starts.items[depth - 1] += total_s;
        VEC_PUSH(&next_starts, start_s);
        if (total_s * WIDTH < LEAST_BOX_WIDTH * whole_s)
            continue;
        VEC_PUSH(&boxes, ((struct box){row->function, row->module, start_s, total_s, depth}));
        deepest = MAX(deepest, depth);
    }

    size_t height = HEADER + (deepest + 1) * ROW_HEIGHT + MARGIN;
    buffer_format(&page->text,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %zu\" "
                  "font-family=\"monospace\" font-size=\"12\">\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n<text x=\"%d\" y=\"22\" "
                  "font-weight=\"bold\">%s s of CPU time: ",
                  WIDTH, height, MARGIN, figure_seconds(whole_s).text);
    AUTO(buffer_free) struct buffer command = {0};
    figure_append_job(&command, analysis->profile);
    put_escaped(page, command.bytes, WIDTH / 10);
    buffer_text(&page->text, "</text>\n");
    VEC_EACH (box, &boxes)
        put_box(page, box, whole_s, deepest);
    buffer_text(&page->text, "</svg>\n");
}
