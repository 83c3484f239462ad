// R's grammar.
#include "record/symbols/r/syntax.h"

#include "core/match.h"
#include "record/symbols/r/operators.h"
#include "record/symbols/r/tree.h"
#include "unwind/r/shape.h"

#include <string.h>

enum { MAX_NESTING = 1000 };

// What the innermost bracket makes of a newline.
enum surround {
    IN_NOTHING, // it ends an expression
    IN_BRACES,  // the same, unless `else` follows
    IN_PARENTHESES,
};

struct parser {
    struct r_syntax *syntax;
    struct r_lexer lexer;
    struct r_token token; // the next one
    enum surround surround;
    uint32_t nesting;
    bool has_failed;
};

static uint32_t parse_expression(struct parser *parser, enum r_power least);

static struct r_node *node_at(const struct parser *parser, uint32_t index)
{
    return &parser->syntax->nodes.items[index];
}

static uint32_t add_name(struct parser *parser, const char *name)
{
    return r_tree_add_name(parser->syntax, name, parser->token.line);
}

// Reading tokens

static void advance(struct parser *parser)
{
    do
        parser->token = r_token_next(&parser->lexer);
    while (parser->token.kind == R_TOKEN_NEWLINE && parser->surround == IN_PARENTHESES);
}

static void skip_newlines(struct parser *parser)
{
    while (parser->token.kind == R_TOKEN_NEWLINE)
        advance(parser);
}

static bool accept(struct parser *parser, const char *sign)
{
    if (!r_token_is(&parser->token, sign))
        return false;
    advance(parser);
    return true;
}

// Passes a bracket, after which newlines are read as `surround` says. Returns how they were read before.
static enum surround cross(struct parser *parser, const char *bracket, enum surround surround)
{
    enum surround before = parser->surround;
    skip_newlines(parser);
    parser->surround = surround;
    parser->has_failed |= !accept(parser, bracket);
    return before;
}

// The grammar

// A name that is followed by `=`, or in a list of parameters, any name.
static uint64_t parse_item_name(struct parser *parser, bool is_parameter)
{
    struct parser ahead = *parser;
    advance(&ahead);
    if (!accept(&ahead, "=") && !is_parameter)
        return 0;
    parser->has_failed |= parser->token.kind == R_TOKEN_END;
    if (parser->has_failed)
        return 0;
    uint32_t name = r_tree_add_text(parser->syntax, R_FORM_NAME, &parser->token);
    *parser = ahead;
    parser->syntax->nodes.count = name;
    return node_at(parser, name)->shape;
}

// From the opening bracket to the closing one. An item that is left out is the empty name.
static void parse_items(struct parser *parser, uint32_t list, const char *opening)
{
    const char *closing = *opening == '(' ? ")" : "]";
    enum surround outside = cross(parser, opening, IN_PARENTHESES);
    bool has_more = *opening != '(' || !r_token_is(&parser->token, closing);
    for (; has_more && !parser->has_failed; has_more = accept(parser, ",")) {
        bool is_empty = r_token_is(&parser->token, ",") || r_token_is(&parser->token, closing);
        uint64_t name =
            is_empty ? 0 : parse_item_name(parser, node_at(parser, list)->form == R_FORM_PARAMETERS);
        is_empty = r_token_is(&parser->token, ",") || r_token_is(&parser->token, closing);
        uint32_t item = is_empty ? add_name(parser, "") : parse_expression(parser, R_POWER_HELP);
        node_at(parser, item)->name = name;
        r_tree_append(parser->syntax, list, item);
    }
    if (opening[1])
        cross(parser, closing, IN_PARENTHESES);
    cross(parser, closing, outside);
}

static void append_expression(struct parser *parser, uint32_t call, enum r_power least)
{
    r_tree_append(parser->syntax, call, parse_expression(parser, least));
}

static void parse_function(struct parser *parser, uint32_t call)
{
    uint32_t parameters =
        r_tree_add_node(parser->syntax, R_FORM_PARAMETERS, R_SHAPE_LIST, parser->token.line);
    parse_items(parser, parameters, "(");
    if (!node_at(parser, parameters)->first)
        node_at(parser, parameters)->shape = R_SHAPE_NULL;
    r_tree_append(parser->syntax, call, parameters);
    append_expression(parser, call, R_POWER_EQUALS);
}

static void parse_loop_or_if(struct parser *parser, uint32_t call)
{
    enum r_form form = node_at(parser, call)->form;
    if (form != R_FORM_REPEAT) {
        enum surround outside = cross(parser, "(", IN_PARENTHESES);
        append_expression(parser, call, R_POWER_HELP);
        if (form == R_FORM_FOR && accept(parser, "in"))
            append_expression(parser, call, R_POWER_HELP);
        cross(parser, ")", outside);
    }
    append_expression(parser, call, R_POWER_EQUALS);

    struct parser ahead = *parser;
    if (parser->surround != IN_NOTHING)
        skip_newlines(&ahead);
    if (form == R_FORM_IF && accept(&ahead, "else")) {
        *parser = ahead;
        append_expression(parser, call, R_POWER_EQUALS);
    }
}

// Passes what separates statements, and says whether another follows.
static bool find_statement(struct parser *parser)
{
    while (parser->token.kind == R_TOKEN_NEWLINE || r_token_is(&parser->token, ";"))
        advance(parser);
    return !parser->has_failed && parser->token.kind != R_TOKEN_END && !r_token_is(&parser->token, "}");
}

static uint32_t parse_statement(struct parser *parser)
{
    uint32_t statement = parse_expression(parser, R_POWER_HELP);
    const struct r_token *next = &parser->token;
    parser->has_failed |= next->kind != R_TOKEN_NEWLINE && next->kind != R_TOKEN_END &&
                          !r_token_is(next, ";") && !r_token_is(next, "}");
    return statement;
}

// An expression that starts with a sign or a reserved word is a call of that.
static uint32_t parse_construct(struct parser *parser)
{
    struct r_token token = parser->token;
    enum r_power prefix = r_operation_of(&parser->token)->prefix;
    uint32_t head = r_token_is(&token, "\\") ? add_name(parser, "function")
                                             : r_tree_add_text(parser->syntax, R_FORM_NAME, &token);
    uint32_t call = r_tree_add_call(parser->syntax, head, token.line);
    enum r_form form = node_at(parser, call)->form;
    if (form == R_FORM_BLOCK) {
        enum surround outside = cross(parser, "{", IN_BRACES);
        while (find_statement(parser))
            r_tree_append(parser->syntax, call, parse_statement(parser));
        cross(parser, "}", outside);
        return call;
    }
    if (r_token_is(&token, "(")) {
        enum surround outside = cross(parser, "(", IN_PARENTHESES);
        append_expression(parser, call, R_POWER_HELP);
        cross(parser, ")", outside);
        return call;
    }
    advance(parser);
    if (form == R_FORM_FUNCTION)
        parse_function(parser, call);
    else if (form >= R_FORM_IF)
        parse_loop_or_if(parser, call);
    else if (prefix)
        append_expression(parser, call, prefix + 1);
    else
        parser->has_failed |= !r_token_is(&token, "next") && !r_token_is(&token, "break");
    return call;
}

static uint32_t parse_operand(struct parser *parser)
{
    skip_newlines(parser);
    struct r_token token = parser->token;
    parser->has_failed |= token.kind == R_TOKEN_END || parser->nesting > MAX_NESTING;
    if (token.kind == R_TOKEN_SIGN && !r_token_is(&token, "NULL") && !parser->has_failed)
        return parse_construct(parser);
    advance(parser);
    if (token.kind == R_TOKEN_NAME || token.kind == R_TOKEN_STRING)
        return r_tree_add_text(parser->syntax, token.kind == R_TOKEN_NAME ? R_FORM_NAME : R_FORM_STRING,
                               &token);
    uint64_t shape = token.kind == R_TOKEN_NUMBER ? r_shape_number(token.number) : R_SHAPE_NULL;
    return r_tree_add_node(parser->syntax, R_FORM_CONSTANT, shape, token.line);
}

static uint32_t parse_infix(struct parser *parser, uint32_t left, const struct r_operation *operation)
{
    struct r_token sign = parser->token;
    enum r_power power = operation->infix;
    bool groups_right = power == R_POWER_EQUALS || power == R_POWER_LEFT_ARROW || power == R_POWER_EXPONENT;
    advance(parser);
    uint32_t right =
        power == R_POWER_ACCESS ? parse_operand(parser) : parse_expression(parser, power + !groups_right);
    if (r_token_is(&sign, "|>")) {
        node_at(parser, right)->stage_line = node_at(parser, right)->line;
        parser->has_failed |= !r_tree_join_pipe(parser->syntax, left, right);
        return right;
    }
    uint32_t head = operation->function ? add_name(parser, operation->function)
                                        : r_tree_add_text(parser->syntax, R_FORM_NAME, &sign);
    if (r_shape_is_pipe(node_at(parser, head)->shape))
        node_at(parser, right)->stage_line = node_at(parser, right)->line;
    uint32_t call = r_tree_add_call(parser->syntax, head, node_at(parser, left)->line);
    r_tree_append(parser->syntax, call, power == R_POWER_RIGHT_ARROW ? right : left);
    r_tree_append(parser->syntax, call, power == R_POWER_RIGHT_ARROW ? left : right);
    return call;
}

// The call or subscript of `left` that the next token opens, or 0 if it opens none.
static uint32_t parse_brackets(struct parser *parser, uint32_t left)
{
    static const char *const openings[] = {"(", "[", "[["};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        if (!r_token_is(&parser->token, openings[i]))
            continue;
        uint32_t line = node_at(parser, left)->line;
        uint32_t call = r_tree_add_call(parser->syntax, i ? add_name(parser, openings[i]) : left, line);
        if (i)
            r_tree_append(parser->syntax, call, left);
        parse_items(parser, call, openings[i]);
        return call;
    }
    return 0;
}

// Takes in the operators that bind at least so tightly.
static uint32_t parse_expression(struct parser *parser, enum r_power least)
{
    parser->nesting++;
    uint32_t left = parse_operand(parser);
    while (!parser->has_failed) {
        const struct r_operation *operation = r_operation_of(&parser->token);
        uint32_t whole =
            operation->infix >= least ? parse_infix(parser, left, operation) : parse_brackets(parser, left);
        if (!whole)
            break;
        left = whole;
    }
    parser->nesting--;
    return left;
}

bool r_syntax_parse(struct r_syntax *syntax, const char *text, size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct parser parser = {syntax, {text, text + size, 1}};
    if (starts_with(text, byte_order_mark))
        parser.lexer.at += strlen(byte_order_mark);
    buffer_append(&syntax->texts, "", 1);
    size_t sound_count = r_tree_add_node(syntax, R_FORM_CONSTANT, 0, 0) + 1;
    for (advance(&parser); find_statement(&parser);) {
        parse_statement(&parser);
        sound_count = parser.has_failed ? sound_count : syntax->nodes.count;
    }
    syntax->nodes.count = sound_count;
    r_tree_label(syntax);
    return !parser.has_failed && parser.lexer.at == parser.lexer.end && parser.token.kind == R_TOKEN_END;
}
