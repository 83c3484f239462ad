#include "output/report/page.h"

#include "core/alloc.h"
#include "output/report/glyphs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

enum { LOG_WIDTH = 120, LEAST_WIDTH = 30, MOST_WIDTH = 1000, FLUSH_BYTES = 1 << 16, HANGING_INDENT = 2 };

struct page page_open(FILE *out)
{
    struct winsize window = {0};
    bool is_terminal = ioctl(fileno(out), TIOCGWINSZ, &window) == 0;
    const char *columns = getenv("COLUMNS"), *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    size_t width = window.ws_col ? window.ws_col : strtoul(columns ? columns : "", NULL, 10);
    return (struct page){
        .out = out,
        .width = width ? MIN(MAX(width, LEAST_WIDTH), MOST_WIDTH) : LOG_WIDTH,
        .wraps = width != 0,
        .has_styles = is_terminal && !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0),
    };
}

struct page page_draft(const struct page *like, page_rows *rows)
{
    return (struct page){
        .width = like->width, .wraps = like->wraps, .has_styles = like->has_styles, .rows = rows};
}

void page_mark_row(struct page *page, size_t start, size_t place)
{
    if (page->rows)
        VEC_PUSH(page->rows, (struct page_row){start, page->text.size, place});
}

static void flush(struct page *page)
{
    if (!page->out)
        return;
    if (page->text.size)
        (void)fwrite(page->text.bytes, 1, page->text.size, page->out);
    buffer_truncate(&page->text, 0);
}

void page_close(struct page *page)
{
    flush(page);
    buffer_free(&page->text);
}

void page_put(struct page *page, enum style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_HEADING] = "\033[1m", [STYLE_FAINT] = "\033[2m", [STYLE_ALARM] = "\033[1;31m"};
    bool is_styled = page->has_styles && codes[style] && *text;
    if (is_styled)
        buffer_text(&page->text, codes[style]);
    buffer_text(&page->text, text);
    if (is_styled)
        buffer_text(&page->text, "\033[0m");
}

void page_pad(struct page *page, size_t columns)
{
    memset(buffer_extend(&page->text, columns), ' ', columns);
}

void page_end_line(struct page *page)
{
    while (page->text.size && page->text.bytes[page->text.size - 1] == ' ')
        page->text.size--;
    buffer_text(&page->text, "\n");
    page_flush_if_full(page);
}

void page_flush_if_full(struct page *page)
{
    if (page->text.size >= FLUSH_BYTES)
        flush(page);
}

// How many bytes go on this line.
static size_t find_break(const char *text, size_t width)
{
    size_t size = glyphs_prefix(text, width);
    if (!text[size])
        return size;
    for (size_t space = size; space > size / 2; space--)
        if (text[space] == ' ')
            return space;
    return size;
}

static void wrap(struct page *page, enum style style, const char *text, size_t first_indent, size_t indent)
{
    AUTO(buffer_free) struct buffer safe = {0}, line = {0};
    glyphs_append(&safe, text);
    for (const char *rest = safe.bytes; *rest;) {
        size_t room = page->width - (rest == safe.bytes ? first_indent : indent);
        page_pad(page, rest == safe.bytes ? 0 : indent);
        buffer_truncate(&line, 0);
        buffer_append(&line, rest, page->wraps ? find_break(rest, room) : safe.size);
        page_put(page, style, line.bytes);
        page_end_line(page);
        rest += line.size;
        rest += strspn(rest, " ");
    }
}

void page_say(struct page *page, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO(text_free) char *text = text_vformat(format, arguments);
    va_end(arguments);
    if (page->warnings && style >= STYLE_WARNING)
        VEC_PUSH(page->warnings, (struct page_warning){style, text_copy(text)});
    wrap(page, style, text, 0, HANGING_INDENT);
}

void page_tell(enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO(text_free) char *text = text_vformat(format, arguments);
    va_end(arguments);
    AUTO(page_close) struct page page = page_open(stderr);
    page.wraps = false;
    wrap(&page, style, text, 0, 0);
}

void page_say_item(struct page *page, const char *label, const char *text)
{
    page_put(page, STYLE_PLAIN, label);
    wrap(page, STYLE_PLAIN, text, strlen(label), strlen(label));
}
