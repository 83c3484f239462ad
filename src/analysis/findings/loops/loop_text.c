#include "analysis/findings/loops/loop_text.h"

#include "analysis/findings/loops/line_words.h"
#include "analysis/place.h"
#include "core/alloc.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_TILE = 128 };

const char *loop_header_of(const struct analysis *analysis, const struct frame *frame)
{
    uint32_t first = MAX(profile_function(analysis->profile, frame->function)->line, 1);
    size_t depth = SIZE_MAX;
    for (struct frame at = *frame; at.line >= first && frame->line - at.line < MOST_LINES_UP; at.line--) {
        const char *line = source_line_text(analysis, &at);
        size_t indent = line ? strspn(line, " \t") : 0;
        if (!line || indent >= depth || strchr("#!/{\r\n", line[indent]))
            continue;
        if (opens_loop(line))
            return line;
        depth = indent;
    }
    return NULL;
}

enum sharing work_sharing_of(const struct analysis *analysis, const struct frame *frame)
{
    static const char *const on_demand[] = {"dynamic", "guided", "section", "sections", "task", "taskloop"};
    for (struct frame at = *frame; at.line && frame->line - at.line < MOST_LINES_UP; at.line--) {
        const char *line = source_line_text(analysis, &at);
        if (!line || !has_word(line, "omp"))
            continue;
        for (size_t i = 0; i < COUNT_OF(on_demand); i++)
            if (has_word(line, on_demand[i]))
                return SHARING_ON_DEMAND;
        if (has_word(line, "for") || has_word(line, "do"))
            return SHARING_BEFOREHAND;
        if (has_word(line, "parallel") || has_word(line, "single") || has_word(line, "master"))
            return SHARING_NONE;
    }
    return SHARING_UNKNOWN;
}

// Of a call's arguments, from after its "(".
static bool has_one_argument(const char *arguments)
{
    AUTO(text_free) char *text = without_arguments(arguments);
    return !strchr(text, ',');
}

bool line_calls_bulk_builtin(const char *line)
{
    static const struct {
        const char *name;
        bool is_method, may_take_scalars;
    } builtins[] = {
        {"sorted"},           {"sum"},        {"list"},       {"set"},         {"min", false, true},
        {"max", false, true}, {"sort", true}, {"join", true}, {"split", true}, {"count", true},
        {"replace", true},
    };
    if (has_word(line, "for") || has_word(line, "lambda"))
        return false;
    const char *search = find_word(line, line, "in", strlen("in"));
    if (search && search < line + strcspn(line, "#"))
        return true;
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        size_t length = strlen(builtins[i].name);
        for (const char *at = line; (at = find_word(line, at, builtins[i].name, length)); at += length)
            if (at[length] == '(' && (at > line && at[-1] == '.') == builtins[i].is_method &&
                (!builtins[i].may_take_scalars || has_one_argument(at + length + 1)))
                return true;
    }
    return false;
}

bool line_has_call(const char *line)
{
    for (; *line && *line != '\n'; line++)
        if (is_in_word(line[0]) && line[1] == '(')
            return true;
    return false;
}

bool line_reads_earlier_element(const char *line)
{
    line += strspn(line, " \t");
    const char *equals = line + strcspn(line, "=\n"), *bracket = equals;
    while (bracket > line && *bracket != ']' && *bracket != ')')
        bracket--;
    size_t length = (size_t)(bracket - line);
    for (const char *at = equals; length && (at = find_word(line, at, line, length)); at += length)
        if (at[length + strspn(at + length, " ")] == '-')
            return true;
    return false;
}

// A tile starts at a variable, or ends at a small number or at one that is named for it.
static bool spans_dimension(const char *bounds)
{
    AUTO(text_free) char *text = without_arguments(bounds);
    const char *limit = strpbrk(text, "<,");
    if (!limit || !isdigit((unsigned char)text[strspn(text, " ")]) || strcasestr(text, "tile") ||
        strcasestr(text, "block"))
        return false;
    long count = strtol(limit + strspn(limit, "<,= "), NULL, 10);
    bool steps_by_one = *limit == ',' ? !strchr(limit + 1, ',') : strstr(limit, "++") != NULL;
    return steps_by_one && (!count || count > LARGEST_TILE);
}

bool loop_steps_through_rows(const char *header, const char *statement)
{
    const char *equals = header + strcspn(header, "=\n"), *end = equals;
    while (end > header && end[-1] == ' ')
        end--;
    const char *counter = end;
    while (counter > header && is_in_word(counter[-1]))
        counter--;
    size_t length = (size_t)(end - counter);
    if (*equals != '=' || !length || !spans_dimension(equals + 1))
        return false;
    for (const char *at = statement; (at = find_word(statement, at, counter, length)); at += length) {
        const char *before = at, *after = at + length + strspn(at + length, " ");
        while (before > statement && before[-1] == ' ')
            before--;
        if (*after == '*' || *after == ',' || strncmp(after, "][", 2) == 0 ||
            (before > statement && (before[-1] == '*' || before[-1] == ',')))
            return true;
    }
    return false;
}

bool line_rebuilds_variable(const char *line)
{
    const char *sign = line + strcspn(line, "<=\n"), *end = sign, *name;
    while (end > line && !is_in_word(end[-1]))
        end--;
    for (name = end; name > line && is_in_word(name[-1]);)
        name--;
    const char *call = sign + strcspn(sign, "(\n");
    size_t length = (size_t)(end - name);
    const char *argument = length && *call == '(' ? find_word(line, call, name, length) : NULL;
    return argument && argument[length] != '['; // a part of it, as in a sliding window, does not grow
}

bool stage_is_rowwise(const struct analysis *analysis, const struct frame *frame)
{
    enum { MOST_STAGES = 12 };
    for (struct frame at = *frame; at.line && frame->line - at.line < MOST_STAGES; at.line--) {
        const char *line = source_line_text(analysis, &at);
        if (line && has_word(line, "rowwise"))
            return true;
        bool regroups = line && at.line < frame->line && has_word(line, "ungroup");
        if (!line || regroups || has_word(line, "group_by") || memmem(line, strcspn(line, "\n"), "<-", 2))
            break;
    }
    return false;
}
