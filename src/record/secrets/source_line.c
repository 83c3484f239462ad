// In source code a secret is the text of a string or a comment. So `token = next(lexer)` stays as it is,
// whatever its names. The languages are told apart only as far as finding their strings needs.
#include "record/secrets/secrets.h"

#include "base/compiler.h"
#include "record/secrets/argument.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"
#define QUOTES "\"'"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SMALL "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERIC CAPITALS SMALL "0123456789"
#define STRING_PREFIXES "bBfFrRuUL"

static size_t line_length(const char *line)
{
    size_t length = strcspn(line, "\n");
    return length - (length > 0 && line[length - 1] == '\r');
}

// Takes any of the letters off the end of a text, and returns them.
static struct word take_last(struct word *text, const char *letters)
{
    size_t size = text->size;
    while (text->size && strchr(letters, text->start[text->size - 1]))
        text->size--;
    return (struct word){text->start + text->size, size - text->size};
}

static struct word take_name(struct word *text)
{
    take_last(text, BLANKS);
    // As in `char password[16]`.
    struct word array = *text;
    if (take_last(&array, "]").size && (take_last(&array, "0123456789"), take_last(&array, "[").size))
        *text = array;
    take_last(text, QUOTES "]");
    return take_last(text, ALPHANUMERIC "_-");
}

// Whether the code before a string gives it a secret's name, as `NAME =`, `"NAME":`, `NAME: str =`, `NAME
// <-`,
// `#define NAME` and `setenv("NAME",` do.
static bool names_secret(struct word code, struct word value)
{
    take_last(&code, QUOTES); // the rest of a triple quote
    take_last(&code, STRING_PREFIXES);
    take_last(&code, BLANKS "(");
    struct word sign = take_last(&code, "=:<>-!,"), name = take_name(&code);
    if (word_is_listed(name, "str bytes") && (take_last(&code, BLANKS), take_last(&code, ":").size))
        name = take_name(&code);
    bool is_named = word_is_listed(sign, "= : <- <<- := => == !=");
    if (!sign.size)
        is_named = memmem(code.start, code.size, "define", strlen("define")) != NULL;
    else if (word_is_listed(sign, ","))
        is_named = name.size && strspn(name.start, CAPITALS "_") >= name.size &&
                   take_last(&code, QUOTES).size && take_last(&code, "(").size;
    return is_named && secret_is_named_in_code(name, value, false);
}

// As `auth=(`, `HTTPBasicAuth(` and `ftp.login(` do.
static bool asks_for_user_and_password(struct word code)
{
    if (!take_last(&code, "(").size)
        return false;
    take_last(&code, BLANKS "=");
    return word_matches(take_name(&code), "auth|*Auth|login");
}

// Not the mark in `don't`, nor that of a transposed matrix.
static bool opens_string(struct word before, char letter)
{
    if (letter != '\'')
        return letter == '"';
    return take_last(&before, STRING_PREFIXES).size <= 2 && !take_last(&before, ALPHANUMERIC "_)]").size;
}

static bool opens_comment(const struct argument *line, const char *at)
{
    bool is_apart = at == line->text || strchr(BLANKS, at[-1]);
    return is_apart && (strncmp(at, "# ", 2) == 0 || strncmp(at, "! ", 2) == 0 ||
                        strncmp(at, "// ", 3) == 0 || strncmp(at, "/* ", 3) == 0);
}

// One that is not closed goes on to the end of the line.
static size_t string_length(const char *text, char quote)
{
    size_t at = 0;
    while (text[at] && text[at] != quote)
        at += text[at] == '\\' && text[at + 1] ? 2 : 1;
    return at;
}

static void search_as_argument(struct argument *line, struct word text, struct command *command)
{
    struct argument part;
    argument_fill(&part, text, true);
    argument_search(&part, command);
    for (size_t i = 0; i < part.size; i++)
        if (!part.shown[i])
            line->shown[text.start - line->text + (ptrdiff_t)i] = 0;
}

// Strings with only commas between them may be the words of a command.
static void search_strings(struct argument *line, struct word line_before)
{
    struct command command = {0};
    const char *last_end = NULL;
    bool is_password_next = false;
    for (const char *at = line->text; *at && at - line->text <= LONGEST_SHOWN_BYTES; at++) {
        struct word code = {line->text, (size_t)(at - line->text)};
        if (opens_comment(line, at))
            search_as_argument(line, (struct word){at, strlen(at)}, &(struct command){0});
        if (!opens_string(code, *at))
            continue;
        struct word text = {at + 1, string_length(at + 1, *at)};
        bool goes_on = last_end && last_end + strspn(last_end, BLANKS ",") == at;
        if (!goes_on)
            command = (struct command){0};
        // A formatter moves a long string to a line of its own.
        bool is_first = strspn(line->text, BLANKS) == code.size;
        if ((goes_on && is_password_next) || names_secret(is_first ? line_before : code, text))
            argument_hide(line, text.start, text.size);
        is_password_next = asks_for_user_and_password(code);
        search_as_argument(line, text, &command);
        at += text.size + (text.start[text.size] != 0);
        last_end = at + 1;
    }
}

// The line may be in the middle of a long string. No name in code has these shapes.
static void search_shapes(struct argument *line)
{
    enum { LEAST_UNBROKEN_BYTES = 16 };
    for (const char *at = line->text; *at && at - line->text <= LONGEST_SHOWN_BYTES;) {
        size_t length = secret_token_length(at);
        for (size_t i = 0, run; i < length && *at != '-'; i += run + 1)
            if ((run = strspn(at + i, ALPHANUMERIC)) >= LEAST_UNBROKEN_BYTES)
                argument_hide(line, at, length);
        if (strncmp(at, "://", 3) == 0)
            argument_search_url(line, at + 3);
        at += MAX(strspn(at, ALPHANUMERIC "_"), 1);
    }
}

// The Base64 text that is all there is on a line, but for quotes and the like; or an empty one.
static struct word lone_base64(struct word line)
{
    take_last(&line, BLANKS QUOTES ",+\\");
    if (line.size >= 2 && memcmp(line.start + line.size - 2, "\\n", 2) == 0)
        line.size -= 2;
    struct word text = take_last(&line, ALPHANUMERIC "+/=");
    if (take_last(&line, QUOTES).size)
        take_last(&line, STRING_PREFIXES);
    take_last(&line, BLANKS);
    return line.size ? (struct word){line.start} : text;
}

// The lines of a private key have 64 characters (RFC 7468) or more, but for the last.
static bool is_line_of_key(struct word text)
{
    enum { LEAST_BYTES = 60 };
    return text.size >= LEAST_BYTES && word_looks_random(text) &&
           strspn(text.start, "0123456789abcdefABCDEF") < text.size;
}

void secrets_mask_line(const char *line, const char *line_before, struct buffer *out)
{
    struct word before = {line_before ?: "", line_before ? line_length(line_before) : 0};
    struct argument masked;
    argument_fill(&masked, (struct word){line, line_length(line)}, true);
    search_strings(&masked, before);
    search_shapes(&masked);
    struct word base64 = lone_base64((struct word){masked.text, masked.size});
    if (is_line_of_key(base64) || (base64.size && is_line_of_key(lone_base64(before))))
        argument_hide(&masked, base64.start, base64.size);
    argument_append(&masked, out);
}
