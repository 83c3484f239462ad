#include "record/symbols/source/function_end.h"

#include "base/compiler.h"
#include "core/match.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return line + (*line == '\n');
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t\r");
}

// A quote that its line does not close is none: think of 1'000.
static const char *after_string(const char *text)
{
    for (const char *at = text + 1; *at && *at != '\n'; at++) {
        if (*at == *text)
            return at + 1;
        at += *at == '\\' && at[1];
    }
    return text + 1;
}

static const char *after_mark(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : strchr(text, '\0');
}

// Steps over one character, string or comment. `#` starts a comment in Python and R, a directive in C.
static const char *after_token(const char *at, enum language language)
{
    bool is_script = language == LANGUAGE_PYTHON || language == LANGUAGE_R;
    if (*at == '#' || (!is_script && starts_with(at, "//")))
        return strchrnul(at, '\n');
    if (!is_script && starts_with(at, "/*"))
        return after_mark(at + 2, "*/");
    if (is_script && (starts_with(at, "\"\"\"") || starts_with(at, "'''")))
        return after_mark(at + 3, *at == '"' ? "\"\"\"" : "'''");
    return *at == '"' || *at == '\'' ? after_string(at) : at + 1;
}

static const char *end_by_braces(const char *text, enum language language)
{
    int braces = 0, parentheses = 0;
    for (const char *at = text; *at; at = after_token(at, language)) {
        braces += (*at == '{') - (*at == '}');
        parentheses += (*at == '(') - (*at == ')');
        if (braces < 0)
            return NULL;
        if (braces > 0 || parentheses > 0)
            continue;
        // An R function without braces is one expression, and the next brace is another function's.
        if (*at == '\n' && language == LANGUAGE_R && *after_blanks(at + 1) != '{')
            return at;
        // In a constructor, more may follow the braces round a member's initialiser.
        const char *next = *at == '}' ? at + 1 + strspn(at + 1, " \t\r\n") : NULL;
        if (next && *next != ',' && *next != '{')
            return at;
        // A loop under a pragma may have no braces, and so may a function that is defaulted.
        if (*at == ';')
            return at;
    }
    return NULL;
}

// The start of the next statement: brackets and strings may span lines.
static const char *next_statement(const char *at)
{
    for (int depth = 0; *at && (*at != '\n' || depth > 0); at = after_token(at, LANGUAGE_PYTHON)) {
        depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
        at += *at == '\\' && at[1];
    }
    return next_line(at);
}

static const char *end_by_indentation(const char *text)
{
    const char *line = text;
    while (*after_blanks(line) == '@')
        line = next_statement(line);
    const char *keyword = after_blanks(line);
    if (!starts_with(keyword, "def ") && !starts_with(keyword, "async def "))
        return NULL;
    size_t indentation = (size_t)(keyword - line);
    const char *end = next_statement(line);
    for (line = end; *line; line = next_statement(line)) {
        if (strchr("\n#", *after_blanks(line)))
            continue;
        if ((size_t)(after_blanks(line) - line) <= indentation)
            break;
        end = next_statement(line);
    }
    return end - 1;
}

// What follows the word and the blanks after it, or null if the text starts otherwise.
static const char *after_word(const char *text, const char *word)
{
    return strncasecmp(text, word, strlen(word)) == 0 ? after_blanks(text + strlen(word)) : NULL;
}

static bool ends_procedure(const char *statement)
{
    static const char *const kinds[] = {"subroutine", "function", "program", "procedure"};
    const char *rest = after_word(statement, "contains");
    if (rest)
        return strchr("\n!", *rest);
    rest = after_word(statement, "end");
    for (size_t i = 0; rest && i < COUNT_OF(kinds); i++)
        if (after_word(rest, kinds[i]))
            return true;
    return rest && strchr("\n!", *rest);
}

// The procedures that an interface block declares have ends of their own.
static const char *end_by_keyword(const char *text)
{
    int interfaces = 0;
    for (const char *line = text; *line; line = next_line(line)) {
        const char *statement = line + strspn(line, " \t0123456789");
        const char *closed = after_word(statement, "end"), *abstract = after_word(statement, "abstract");
        const char *opened = after_word(abstract ? abstract : statement, "interface");
        if (opened && (strchr("\n!", *opened) || (isblank((unsigned char)opened[-1]) && *opened != '=')))
            interfaces++;
        else if (closed && after_word(closed, "interface"))
            interfaces--;
        else if (interfaces <= 0 && ends_procedure(statement))
            return line;
    }
    return NULL;
}

// Many of Julia's blocks close with `end`, so the function's is the one that is indented as it is.
static const char *end_by_matching_line(const char *text)
{
    for (const char *line = next_line(text); *line; line = next_line(line)) {
        const char *start = after_blanks(line);
        if (start - line <= after_blanks(text) - text && !strchr("\n#)", *start))
            return starts_with(start, "end") ? line : text;
    }
    return text;
}

uint32_t function_line_count(const char *text, enum language language)
{
    const char *end = language == LANGUAGE_PYTHON    ? end_by_indentation(text)
                      : language == LANGUAGE_FORTRAN ? end_by_keyword(text)
                      : language == LANGUAGE_JULIA   ? end_by_matching_line(text)
                                                     : end_by_braces(text, language);
    uint32_t count = 0;
    for (const char *line = text; end && line <= end && *line; line = next_line(line))
        count++;
    return count;
}
