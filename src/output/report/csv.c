#include "output/report/csv.h"

#include "analysis/figures.h"
#include "output/report/glyphs.h"

#include <string.h>

static bool starts_formula(const char *text)
{
    return *text && strchr("=+-@", *text);
}

// Text is always quoted. An apostrophe makes a spreadsheet take a formula as text; one that divides its
// cells at semicolons ignores the quotes, so there a cell can start after any semicolon.
static void put_text(struct buffer *out, const char *text)
{
    AUTO(buffer_free) struct buffer safe = {0};
    glyphs_append(&safe, text);
    buffer_text(out, "\"");
    for (const char *at = safe.bytes; *at;) {
        if ((at == safe.bytes || at[-1] == ';') && starts_formula(at + strspn(at, " \"")))
            buffer_text(out, "'");
        size_t size = strcspn(at, "\";");
        size += at[size] != 0;
        buffer_append(out, at, size);
        at += size;
        buffer_text(out, at[-1] == '"' ? "\"" : "");
    }
    buffer_text(out, "\"");
}

static void put_cell(struct buffer *out, const struct profile *profile, enum field_type type, union cell cell)
{
    if (type == FIELD_COMMAND || type == FIELD_STACK) {
        AUTO(buffer_free) struct buffer text = {0};
        if (type == FIELD_COMMAND)
            figure_append_command(&text, profile, cell.id);
        else
            figure_append_stack(&text, profile, cell.id, " < ");
        put_text(out, text.bytes);
    } else if (type >= FIELD_FLAG) {
        if (isfinite(cell.number))
            figure_append_exact(out, type, cell.number);
    } else if (cell.text) {
        put_text(out, cell.text);
    }
}

void csv_print_sheet(struct page *page, const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->field_count; i++)
        if (!sheet->fields[i].is_for_page)
            buffer_format(&page->text, "%s%s", i ? "," : "", sheet->fields[i].key);
    page_end_line(page);
    for (size_t row = 0; row < sheet->row_count; row++) {
        for (size_t i = 0; i < sheet->field_count; i++) {
            if (sheet->fields[i].is_for_page)
                continue;
            buffer_text(&page->text, i ? "," : "");
            put_cell(&page->text, sheet->profile, sheet->fields[i].type, *sheet_value(sheet, row, i));
        }
        page_end_line(page);
    }
}
