#include "analysis/findings/loops/search_text.h"

#include "analysis/findings/loops/line_words.h"
#include "analysis/findings/loops/loop_text.h"
#include "analysis/place.h"
#include "core/alloc.h"
#include "core/match.h"

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

// From the text after "NAME =". A list whose items are written out is short.
static bool makes_long_list(const char *value)
{
    AUTO(text_free) char *text = without_arguments(after_blanks(value));
    text[strcspn(text, "#")] = 0;
    return fits_pattern(
        text, "@([[]]|[[]* for *]|list[(]|sorted[(]|*.@(split|splitlines|readlines|tolist)[(])*([ \r])");
}

static bool is_long_list(const struct analysis *analysis, const struct frame *frame, const char *name)
{
    const char *header = loop_header_of(analysis, frame);
    uint32_t function_line = profile_function(analysis->profile, frame->function)->line;
    bool is_in_loop = header != NULL;
    for (struct frame at = *frame; --at.line && frame->line - at.line < MOST_LINES_UP;) {
        const char *line = source_line_text(analysis, &at) ?: "", *start = after_blanks(line);
        bool is_in_scope = at.line >= function_line || start == line;
        if (starts_with(start, "def ") && has_word(line, name) && is_in_scope)
            return false; // it is an argument
        const char *sign = starts_with(start, name) ? after_blanks(start + strlen(name)) : "";
        if (is_in_scope && (*sign == '=' || *sign == ':'))
            return !is_in_loop && *sign == '=' && makes_long_list(sign + 1);
        is_in_loop &= line != header;
    }
    return false;
}

char *list_searched_at(const struct analysis *analysis, const struct frame *frame)
{
    const char *line = source_line_text(analysis, frame) ?: "";
    AUTO(text_free) char *code = text_format("%.*s", (int)strcspn(line, "#\n"), line);
    const char *test = find_word(code, code, "in", strlen("in"));
    if (!test || has_word(code, "for") || line_has_call(code))
        return NULL;
    const char *start = after_blanks(test + strlen("in"));
    size_t length = word_length(start);
    if (!length || start[length] == '[' || start[length] == '.')
        return NULL;
    AUTO(text_free) char *name = text_format("%.*s", (int)length, start);
    return is_long_list(analysis, frame, name) ? text_copy(name) : NULL;
}

// Null unless a WHERE of SQL's is on the line.
static const char *condition_in(const char *line)
{
    const char *word = *after_blanks(line) == '#' ? NULL : find_word(line, line, "where", strlen("where"));
    return word && word[strlen("where")] == ' ' ? after_blanks(word + strlen("where")) : NULL;
}

// A query may be on the lines of its call, or in a variable above it.
static const char *condition_near(const struct analysis *analysis, const struct frame *frame)
{
    enum { MOST_LINES = 8 };
    struct frame at = *frame;
    bool has_query = false;
    for (int open = 0; at.line == frame->line || (open > 0 && at.line <= frame->line + MOST_LINES);
         at.line++) {
        const char *line = source_line_text(analysis, &at) ?: "";
        if (condition_in(line))
            return condition_in(line);
        has_query |= has_word(line, "from");
        open += parentheses_left_open(line);
    }
    for (at.line = frame->line; !has_query && at.line-- > 1 && frame->line - at.line <= MOST_LINES;) {
        const char *line = source_line_text(analysis, &at) ?: "";
        if (condition_in(line))
            return condition_in(line);
        has_query |= has_word(line, "from");
    }
    return NULL;
}

char *column_searched_at(const struct analysis *analysis, const struct frame *frame)
{
    const char *column = condition_near(analysis, frame) ?: "";
    if (column[word_length(column)] == '.') // after its table's name
        column += word_length(column) + 1;
    size_t length = word_length(column);
    return length && *after_blanks(column + length) == '=' && !has_word(column, "or")
               ? text_format("%.*s", (int)length, column)
               : NULL;
}
