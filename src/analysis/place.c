#include "analysis/place.h"

#include "core/alloc.h"

#include <string.h>

enum { MAX_SOURCE_BYTES = 1000 }; // of one line in a table

struct source_line {
    uint32_t file, line;
    const char *text; // ends in a newline or a NUL
};

struct table source_lines_index(const struct profile *profile)
{
    struct table lines = TABLE_OF(struct source_line, text);
    TABLE_EACH (const struct source, source, &profile->tables[ROW_SOURCE]) {
        struct source_line key = {source->file, source->first_line};
        const char *text = profile_string(profile, source->text);
        for (const char *end = text + profile_string_size(profile, source->text); text < end; key.line++) {
            ((struct source_line *)table_upsert(&lines, &key, NULL))->text = text;
            const char *newline = memchr(text, '\n', (size_t)(end - text));
            text = newline ? newline + 1 : end;
        }
    }
    return lines;
}

const char *function_name(const struct profile *profile, uint32_t function)
{
    uint32_t name = profile_function(profile, function)->name;
    return name ? profile_string(profile, name) : "[unknown]";
}

const char *source_line_text(const struct analysis *analysis, const struct frame *frame)
{
    const struct source_line *line =
        table_find(&analysis->source_lines, &(struct source_line){frame->file, frame->line});
    return line ? line->text : NULL;
}

union cell cell_source(const struct analysis *analysis, struct sheet *sheet, const struct frame *frame)
{
    const char *text = source_line_text(analysis, frame);
    if (!text)
        return cell_text(NULL);
    text += strspn(text, " \t");
    size_t size = strcspn(text, "\n");
    while (size && strchr(" \t\r", text[size - 1]))
        size--;
    return sheet_keep(sheet, text_format("%.*s", (int)MIN(size, MAX_SOURCE_BYTES), text));
}

struct place place_of_frame(const struct analysis *analysis, struct sheet *sheet, const struct frame *frame)
{
    const struct profile *profile = analysis->profile;
    return (struct place){function_name(profile, frame->function), cell_file(profile, frame->file).text,
                          cell_nonzero(frame->line).number, cell_source(analysis, sheet, frame).text,
                          cell_is_stale(profile, frame).number};
}
