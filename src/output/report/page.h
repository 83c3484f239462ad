// Output on its way to a stream, which gets it in few writes: the job may share the terminal.
#pragma once

#include "core/buffer.h"
#include "core/vec.h"

#include <stdbool.h>
#include <stdio.h>

// The bytes of one row of a table or list, and its place there, from 0.
struct page_row {
    size_t start, end, place;
};
typedef VEC(struct page_row) page_rows;

// A warning is plain on a terminal. Like an alarm, it stands at the top of the HTML page too.
enum style { STYLE_PLAIN, STYLE_HEADING, STYLE_FAINT, STYLE_WARNING, STYLE_ALARM };

struct page_warning {
    enum style style;
    char *text;
};
typedef VEC(struct page_warning) warning_list;

struct page {
    FILE *out; // null in a draft
    struct buffer text;
    size_t width; // of tables, in columns
    bool wraps;   // sentences keep to the width too; in a log they stay whole, to be searched for
    bool has_styles;
    page_rows *rows;        // or null
    warning_list *warnings; // which gets those that page_say is given; or null
};

// The width is that of the terminal, or else $COLUMNS.
struct page page_open(FILE *out);

// A page of the same kind that only keeps its text, and notes its rows in `rows` unless that is null.
struct page page_draft(const struct page *like, page_rows *rows);

// Says that the text from `start` on is one row, which a draft may lose.
void page_mark_row(struct page *page, size_t start, size_t place);

// Writes what is left. Errors show in ferror(out).
void page_close(struct page *page);

// The text must be safe already: see glyphs.h.
void page_put(struct page *page, enum style style, const char *text);
void page_pad(struct page *page, size_t columns);
void page_end_line(struct page *page);

// For output that is not made of lines.
void page_flush_if_full(struct page *page);

// A whole line or more, of any text, wrapped at spaces.
PRINTF(3) void page_say(struct page *page, enum style style, const char *format, ...);

// One line on stderr, written at once and never wrapped, since it may hold a path or be searched for.
PRINTF(2) void page_tell(enum style style, const char *format, ...);

// As page_say, but indented past a short label in ASCII.
void page_say_item(struct page *page, const char *label, const char *text);
