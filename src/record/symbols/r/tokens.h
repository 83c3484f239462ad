// Splits the text of an R script into tokens.
#pragma once

#include "core/buffer.h"

#include <stdbool.h>

enum r_token_kind {
    R_TOKEN_END, // of the text, or of what could be understood
    R_TOKEN_NEWLINE,
    R_TOKEN_NAME,
    R_TOKEN_STRING,
    R_TOKEN_NUMBER, // TRUE, NA and the like too
    R_TOKEN_SIGN,   // an operator, a bracket or a reserved word
};

struct r_token {
    enum r_token_kind kind;
    uint32_t line;
    const char *text; // as it is spelled
    size_t size;
    double number;
};

// A copy remembers a place to go back to. The text must be followed by a NUL.
struct r_lexer {
    const char *at, *end;
    uint32_t line;
};

struct r_token r_token_next(struct r_lexer *lexer);

bool r_token_is(const struct r_token *token, const char *sign);

// Appends what the token stands for: its text without quotes, and with escapes replaced.
void r_token_value(const struct r_token *token, struct buffer *value);
