#include "record/symbols/r/tokens.h"
#include "core/match.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// Longest first. `]]` is two tokens, as in `a[b[1]]`.
static const char *const long_signs[] = {
    "<<-", "->>", ":::", "<-", "->", "<=", ">=", "==", "!=", "&&", "||", "|>", "::", ":=", "**", "[["};

static const char *const reserved_words[] = {"if",     "else",     "for",  "in",    "while",
                                             "repeat", "function", "next", "break", "NULL"};

static const struct {
    const char *word;
    double number;
} named_numbers[] = {
    {"TRUE", 1}, {"FALSE", 0},         {"Inf", INFINITY}, {"NaN", NAN},
    {"NA", NAN}, {"NA_integer_", NAN}, {"NA_real_", NAN}, {"NA_complex_", NAN},
};

static bool is_spelled(const struct r_token *token, const char *word)
{
    return strlen(word) == token->size && memcmp(token->text, word, token->size) == 0;
}

bool r_token_is(const struct r_token *token, const char *sign)
{
    return token->kind == R_TOKEN_SIGN && is_spelled(token, sign);
}

static bool is_in_name(char byte)
{
    return isalnum((unsigned char)byte) || byte == '.' || byte == '_' || (byte & 0x80);
}

// The length of `r"--(` or the like at the start of a raw string, or 0.
static size_t raw_opening(const char *at)
{
    if ((at[0] != 'r' && at[0] != 'R') || (at[1] != '"' && at[1] != '\''))
        return 0;
    size_t dashes = strspn(at + 2, "-");
    return at[2 + dashes] && strchr("([{", at[2 + dashes]) ? dashes + 3 : 0;
}

// These return the end of the token, or null if it has none.

static const char *skip_raw(const char *start, const char *end)
{
    size_t opening = raw_opening(start), dashes = opening - 3;
    int bracket = start[opening - 1] == '(' ? ')' : start[opening - 1] + 2;
    for (const char *at = start + opening; at < end; at++)
        if (*at == bracket && strspn(at + 1, "-") == dashes && at[1 + dashes] == start[1])
            return at + dashes + 2;
    return NULL;
}

static const char *skip_quoted(const char *start, const char *end)
{
    for (const char *at = start + 1; at < end; at += *at == '\\' && *start != '%' ? 2 : 1)
        if (*at == *start)
            return at + 1;
    return NULL;
}

static const char *skip_sign(const char *start)
{
    for (size_t i = 0; i < COUNT_OF(long_signs); i++)
        if (starts_with(start, long_signs[i]))
            return start + strlen(long_signs[i]);
    return start + 1;
}

static const char *read_word(struct r_token *token)
{
    while (is_in_name(token->text[token->size]))
        token->size++;
    token->kind = R_TOKEN_NAME;
    for (size_t i = 0; i < COUNT_OF(reserved_words); i++)
        if (is_spelled(token, reserved_words[i]))
            token->kind = R_TOKEN_SIGN;
    for (size_t i = 0; i < COUNT_OF(named_numbers); i++)
        if (is_spelled(token, named_numbers[i].word)) {
            token->kind = R_TOKEN_NUMBER;
            token->number = named_numbers[i].number;
        }
    if (is_spelled(token, "NA_character_"))
        token->kind = R_TOKEN_STRING;
    return token->text + token->size;
}

static const char *read_token(struct r_token *token, const char *end)
{
    const char *at = token->text;
    if (isdigit((unsigned char)at[*at == '.'])) {
        char *after;
        token->kind = R_TOKEN_NUMBER;
        token->number = strtod(at, &after);
        return after + (*after == 'L' || *after == 'i');
    }
    if (raw_opening(at) || *at == '"' || *at == '\'') {
        token->kind = R_TOKEN_STRING;
        return raw_opening(at) ? skip_raw(at, end) : skip_quoted(at, end);
    }
    if (is_in_name(*at))
        return read_word(token);
    token->kind = *at == '`' ? R_TOKEN_NAME : *at == '\n' ? R_TOKEN_NEWLINE : R_TOKEN_SIGN;
    return *at == '`' || *at == '%' ? skip_quoted(at, end) : skip_sign(at);
}

struct r_token r_token_next(struct r_lexer *lexer)
{
    lexer->at += strspn(lexer->at, " \t\f\r");
    if (*lexer->at == '#')
        lexer->at += strcspn(lexer->at, "\n");
    struct r_token token = {.line = lexer->line, .text = lexer->at};
    const char *after = *lexer->at ? read_token(&token, lexer->end) : NULL;
    if (!after)
        return (struct r_token){.kind = R_TOKEN_END, .line = lexer->line};
    token.size = (size_t)(after - token.text);
    for (; lexer->at < after; lexer->at++)
        lexer->line += *lexer->at == '\n';
    return token;
}

static void append_utf8(struct buffer *value, uint32_t code)
{
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *buffer_extend(value, 1) = (char)(trailing ? 0xff80U >> trailing | code >> 6 * trailing : code);
    while (trailing-- > 0)
        *buffer_extend(value, 1) = (char)(0x80 | (code >> 6 * trailing & 0x3f));
}

static uint32_t read_digits(const char **at, size_t most, int base)
{
    char digits[9] = {0};
    size_t count = 0;
    while (count < most && isxdigit((unsigned char)**at) && (base == 16 || **at < '8'))
        digits[count++] = *(*at)++;
    return (uint32_t)strtoul(digits, NULL, base);
}

// `at` follows the backslash. Returns what follows the escape.
static const char *append_escape(struct buffer *value, const char *at)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    char letter = *at;
    if (letter >= '0' && letter <= '7') {
        *buffer_extend(value, 1) = (char)read_digits(&at, 3, 8);
        return at;
    }
    at++;
    if (letter == 'u' || letter == 'U') {
        bool has_braces = *at == '{';
        at += has_braces;
        append_utf8(value, read_digits(&at, letter == 'u' ? 4 : 8, 16));
        return at + (has_braces && *at == '}');
    }
    const char *known = memchr(letters, letter, sizeof letters - 1);
    *buffer_extend(value, 1) = (char)(letter == 'x' ? (int)read_digits(&at, 2, 16)
                                      : known       ? meanings[known - letters]
                                                    : letter);
    return at;
}

void r_token_value(const struct r_token *token, struct buffer *value)
{
    const char *text = token->text;
    size_t opening = raw_opening(text);
    if (!opening && *text != '"' && *text != '\'' && *text != '`') {
        // R keeps NA_character_ as the string "NA".
        buffer_append(value, text, token->kind == R_TOKEN_STRING ? strlen("NA") : token->size);
        return;
    }
    const char *end = text + token->size - (opening ? opening - 1 : 1);
    for (const char *at = text + MAX(opening, 1); at < end;) {
        if (*at == '\\' && !opening)
            at = append_escape(value, at + 1);
        else if (*at == '\r' && at[1] == '\n')
            at++;
        else
            buffer_append(value, at++, 1);
    }
}
