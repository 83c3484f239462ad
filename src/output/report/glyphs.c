#include "output/report/glyphs.h"

#include <stdbool.h>
#include <string.h>

#define ELLIPSIS "…"

void glyphs_append(struct buffer *out, const char *text)
{
    const char *plain = text;
    while (*text) {
        const char *start = text;
        uint32_t character = glyph_next(&text);
        if (glyph_is_safe(character))
            continue;
        buffer_append(out, plain, (size_t)(start - plain));
        buffer_text(out, character == '\t' ? " " : "\ufffd");
        plain = text;
    }
    buffer_text(out, plain);
}

size_t glyphs_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += glyph_next_width(&text);
    return width;
}

size_t glyphs_prefix(const char *text, size_t width)
{
    const char *end = text;
    size_t used = 0;
    for (const char *next = text; *next && (used += glyph_next_width(&next)) <= width;)
        end = next;
    return (size_t)(end - text);
}

static void replace(struct buffer *text, struct buffer *with)
{
    buffer_free(text);
    *text = *with;
}

// Keeps `head` columns of the start, and fills the rest of `width` from the end.
static void cut_out(struct buffer *text, size_t head, size_t width)
{
    const char *tail = text->bytes;
    for (size_t left = glyphs_width(tail); left > width - head - 1;)
        left -= glyph_next_width(&tail);
    struct buffer shorter = {0};
    buffer_append(&shorter, text->bytes, glyphs_prefix(text->bytes, head));
    buffer_text(&shorter, ELLIPSIS);
    buffer_text(&shorter, tail);
    replace(text, &shorter);
}

// Empties the template argument lists that lie within `kept_depth` others.
static void fold_templates(struct buffer *name, size_t kept_depth)
{
    struct buffer folded = {0};
    size_t depth = 0;
    for (const char *at = name->bytes; *at;) {
        size_t size = strncmp(at, "operator", 8) == 0 ? 8 + strspn(at + 8, "<>=-") : 1;
        depth -= *at == '>' && depth;
        if (depth <= kept_depth)
            buffer_append(&folded, at, size);
        if (*at == '<' && depth++ == kept_depth)
            buffer_text(&folded, ELLIPSIS);
        at += size;
    }
    replace(name, &folded);
}

// Drops as few of the outer scopes as it takes. Does nothing if even the last part is too wide.
static void drop_scopes(struct buffer *name, size_t width)
{
    const char *rest = name->bytes;
    for (size_t left = glyphs_width(rest); left >= width;) {
        const char *scope_end = strstr(rest, "::");
        if (!scope_end)
            return;
        while (rest < scope_end + 2)
            left -= glyph_next_width(&rest);
    }
    struct buffer shorter = {0};
    buffer_format(&shorter, ELLIPSIS "%s", rest);
    replace(name, &shorter);
}

void glyphs_fit(struct buffer *text, size_t width, enum cut cut)
{
    enum { DEEPEST_KEPT = 2 };
    if (text->size <= width)
        return;
    for (int depth = DEEPEST_KEPT; cut == CUT_NAME && depth >= 0 && glyphs_width(text->bytes) > width;
         depth--)
        fold_templates(text, (size_t)depth);
    if (cut == CUT_NAME && glyphs_width(text->bytes) > width)
        drop_scopes(text, width);
    if (!width)
        buffer_truncate(text, 0);
    else if (glyphs_width(text->bytes) > width)
        cut_out(text, cut == CUT_END ? width - 1 : cut == CUT_NAME ? width / 2 : 0, width);
}
