#include "output/report/json.h"

#include "analysis/figures.h"
#include "analysis/place.h"
#include "output/report/glyphs.h"

#include <string.h>

// All but printable ASCII is escaped, so that JSON too is safe on a terminal.
void json_put_string(struct page *page, const char *text)
{
    struct buffer *out = &page->text;
    buffer_text(out, text ? "\"" : "null");
    while (text && *text) {
        const char *plain = text;
        while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            text++;
        buffer_append(out, plain, (size_t)(text - plain));
        if (!*text)
            break;
        uint32_t character = glyph_next(&text);
        if (character == '"' || character == '\\')
            buffer_append(out, (char[]){'\\', (char)character}, 2);
        else if (character < 0x10000)
            buffer_format(out, "\\u%04x", character);
        else
            buffer_format(out, "\\u%04x\\u%04x", 0xd800 + ((character - 0x10000) >> 10),
                          0xdc00 + (character & 0x3ff));
    }
    buffer_text(out, text ? "\"" : "");
}

static void put_number(struct page *page, enum field_type type, double value)
{
    if (!isfinite(value))
        buffer_text(&page->text, "null");
    else if (type == FIELD_FLAG)
        buffer_text(&page->text, value != 0 ? "true" : "false");
    else
        figure_append_exact(&page->text, type, value);
}

static void put_command(struct page *page, const struct profile *profile, uint32_t command)
{
    const char *arguments = profile_string(profile, command);
    buffer_text(&page->text, "[");
    for (size_t at = 0; at < profile_string_size(profile, command); at += strlen(arguments + at) + 1) {
        buffer_text(&page->text, at ? ", " : "");
        json_put_string(page, arguments + at);
    }
    buffer_text(&page->text, "]");
}

static void put_stack(struct page *page, const struct profile *profile, uint32_t stack)
{
    buffer_text(&page->text, "[");
    for (const char *comma = ""; stack; comma = ", ", stack = profile_stack(profile, stack)->parent) {
        const struct frame *frame = stack_tip(profile, stack);
        buffer_text(&page->text, comma);
        buffer_text(&page->text, "{\"function\": ");
        json_put_string(page, function_name(profile, frame->function));
        buffer_text(&page->text, ", \"file\": ");
        json_put_string(page, cell_file(profile, frame->file).text);
        buffer_text(&page->text, ", \"line\": ");
        put_number(page, FIELD_INTEGER, cell_nonzero(frame->line).number);
        buffer_text(&page->text, "}");
    }
    buffer_text(&page->text, "]");
}

void json_put_cell(struct page *page, const struct sheet *sheet, size_t row, size_t field)
{
    const union cell *cell = sheet_value(sheet, row, field);
    enum field_type type = sheet->fields[field].type;
    if (type == FIELD_COMMAND)
        put_command(page, sheet->profile, cell->id);
    else if (type == FIELD_STACK)
        put_stack(page, sheet->profile, cell->id);
    else if (type >= FIELD_FLAG)
        put_number(page, type, cell->number);
    else
        json_put_string(page, cell->text);
}

static void put_fields(struct page *page, const struct sheet *sheet, size_t row, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        if (sheet->fields[i].is_for_page)
            continue;
        buffer_text(&page->text, i > first ? ", \"" : "\"");
        buffer_text(&page->text, sheet->fields[i].key);
        buffer_text(&page->text, "\": ");
        json_put_cell(page, sheet, row, i);
    }
}

void json_put_members(struct page *page, const struct sheet *sheet, size_t row)
{
    put_fields(page, sheet, row, 0, sheet->field_count);
}

void json_put_nested_rows(struct page *page, const struct sheet *sheet, const char *key, size_t first)
{
    buffer_text(&page->text, "[");
    for (size_t row = 0; row < sheet->row_count; row++) {
        page_end_line(page);
        buffer_text(&page->text, "  {");
        put_fields(page, sheet, row, 0, first);
        if (key) {
            buffer_format(&page->text, ", \"%s\": {", key);
            put_fields(page, sheet, row, first, sheet->field_count);
            buffer_text(&page->text, "}");
        }
        buffer_text(&page->text, row + 1 < sheet->row_count ? "}," : "}\n");
    }
    buffer_text(&page->text, "]");
}
