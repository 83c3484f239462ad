#include "symbols/r_syntax.h"

#include "stack/r_shape.h"
#include "symbols/r_tokens.h"

#include <string.h>

enum { MAX_NESTING = 1000 };

// How tightly operators bind, as R's help page "Syntax" gives it.
enum power {
    POWER_HELP = 1,
    POWER_EQUALS,
    POWER_LEFT_ARROW,
    POWER_RIGHT_ARROW,
    POWER_TILDE,
    POWER_OR,
    POWER_AND,
    POWER_NOT,
    POWER_COMPARISON,
    POWER_SUM,
    POWER_PRODUCT,
    POWER_PERCENT,
    POWER_RANGE,
    POWER_SIGN,
    POWER_EXPONENT,
    POWER_ACCESS,
};

static const struct operation {
    const char *sign;
    enum power infix, prefix; // 0 where it cannot stand so
    const char *function;     // where that is not its sign
} operations[] = {
    {"?", POWER_HELP, POWER_HELP},
    {"=", POWER_EQUALS},
    {"<-", POWER_LEFT_ARROW},
    {"<<-", POWER_LEFT_ARROW},
    {":=", POWER_LEFT_ARROW},
    {"->", POWER_RIGHT_ARROW, 0, "<-"},
    {"->>", POWER_RIGHT_ARROW, 0, "<<-"},
    {"~", POWER_TILDE, POWER_TILDE},
    {"|", POWER_OR},
    {"||", POWER_OR},
    {"&", POWER_AND},
    {"&&", POWER_AND},
    {"!", 0, POWER_NOT},
    {"<", POWER_COMPARISON},
    {"<=", POWER_COMPARISON},
    {">", POWER_COMPARISON},
    {">=", POWER_COMPARISON},
    {"==", POWER_COMPARISON},
    {"!=", POWER_COMPARISON},
    {"+", POWER_SUM, POWER_SIGN},
    {"-", POWER_SUM, POWER_SIGN},
    {"*", POWER_PRODUCT},
    {"/", POWER_PRODUCT},
    {"|>", POWER_PERCENT},
    {":", POWER_RANGE},
    {"^", POWER_EXPONENT},
    {"**", POWER_EXPONENT, 0, "^"},
    {"$", POWER_ACCESS},
    {"@", POWER_ACCESS},
    {"::", POWER_ACCESS},
    {":::", POWER_ACCESS},
};

static const struct {
    const char *function;
    enum r_form form;
} forms[] = {
    {"<-", R_FORM_ASSIGNMENT},     {"<<-", R_FORM_ASSIGNMENT}, {"=", R_FORM_ASSIGNMENT},
    {"function", R_FORM_FUNCTION}, {"{", R_FORM_BLOCK},        {"if", R_FORM_IF},
    {"for", R_FORM_FOR},           {"while", R_FORM_WHILE},    {"repeat", R_FORM_REPEAT},
};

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

static uint32_t parse_expression(struct parser *parser, enum power least);

// Building the tree

static struct r_node *node_at(const struct parser *parser, uint32_t index)
{
    return &parser->syntax->nodes.items[index];
}

static uint32_t add_node(struct parser *parser, enum r_form form, uint64_t shape, uint32_t line)
{
    struct r_node node = {.shape = shape, .line = line, .form = form};
    return (uint32_t)VEC_PUSH(&parser->syntax->nodes, node);
}

static uint32_t add_text(struct parser *parser, enum r_form form, const struct r_token *token)
{
    struct buffer *texts = &parser->syntax->texts;
    size_t start = texts->size;
    r_token_value(token, texts);
    uint64_t shape = r_shape_text(form == R_FORM_NAME ? R_SHAPE_SYMBOL : R_SHAPE_STRING, texts->bytes + start,
                                  texts->size - start);
    buffer_append(texts, "", 1);
    uint32_t node = add_node(parser, form, shape, token->line);
    node_at(parser, node)->text = (uint32_t)start;
    return node;
}

static uint32_t add_name(struct parser *parser, const char *name)
{
    struct r_token token = {R_TOKEN_NAME, parser->token.line, name, strlen(name)};
    return add_text(parser, R_FORM_NAME, &token);
}

static const char *text_of(const struct parser *parser, uint32_t node)
{
    return parser->syntax->texts.bytes + node_at(parser, node)->text;
}

// The item must be complete.
static void append(struct parser *parser, uint32_t list, uint32_t item)
{
    struct r_node *parent = node_at(parser, list), *child = node_at(parser, item);
    child->parent = list;
    child->next = 0;
    child->index = parent->first ? node_at(parser, parent->last)->index + 1 : 0;
    *(parent->first ? &node_at(parser, parent->last)->next : &parent->first) = item;
    parent->last = item;
    parent->shape = r_shape_append(parent->shape, child->name, child->shape);
}

static uint32_t add_call(struct parser *parser, uint32_t function, uint32_t line)
{
    struct r_node *head = node_at(parser, function);
    if (head->form == R_FORM_STRING) {
        head->form = R_FORM_NAME;
        head->shape =
            r_shape_text(R_SHAPE_SYMBOL, text_of(parser, function), strlen(text_of(parser, function)));
    }
    enum r_form form = R_FORM_CALL;
    for (size_t i = 0; head->form == R_FORM_NAME && i < COUNT_OF(forms); i++)
        if (strcmp(text_of(parser, function), forms[i].function) == 0)
            form = forms[i].form;
    uint32_t call = add_node(parser, form, R_SHAPE_LIST, line);
    append(parser, call, function);
    return call;
}

// Builds the list anew, with `item` in the place of `old`, or else as its first argument.
static void put_item(struct parser *parser, uint32_t list, uint32_t old, uint32_t item)
{
    struct r_node *parent = node_at(parser, list);
    uint32_t at = parent->first;
    parent->first = 0;
    parent->shape = R_SHAPE_LIST;
    node_at(parser, item)->name = node_at(parser, old)->name;
    for (uint32_t next; at; at = next) {
        next = node_at(parser, at)->next;
        append(parser, list, at == old ? item : at);
        if (!old && at == parent->first)
            append(parser, list, item);
    }
}

static bool is_placeholder(const struct parser *parser, uint32_t node)
{
    return node_at(parser, node)->form == R_FORM_NAME && strcmp(text_of(parser, node), "_") == 0;
}

// `value |> call` leaves no trace: the value becomes an argument, or the head of a chain such as `_$a[1]`.
static uint32_t join_pipe(struct parser *parser, uint32_t value, uint32_t call)
{
    uint32_t placeholder = 0;
    for (uint32_t at = call; at && !placeholder; at = r_syntax_item(parser->syntax, at, 1))
        placeholder = is_placeholder(parser, at) ? at : 0;
    for (uint32_t item = node_at(parser, call)->first; item; item = node_at(parser, item)->next)
        placeholder = is_placeholder(parser, item) ? item : placeholder;
    if (node_at(parser, call)->form < R_FORM_CALL) {
        parser->has_failed = true;
        return call;
    }
    uint32_t list = placeholder ? node_at(parser, placeholder)->parent : call;
    put_item(parser, list, placeholder, value);
    for (; list != call; list = node_at(parser, list)->parent)
        put_item(parser, node_at(parser, list)->parent, list, list);
    node_at(parser, call)->line = node_at(parser, value)->line;
    return call;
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

static const struct operation *operation_at(const struct parser *parser)
{
    static const struct operation percent = {NULL, POWER_PERCENT}, none;
    if (parser->token.kind != R_TOKEN_SIGN)
        return &none;
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (*parser->token.text == *operations[i].sign && r_token_is(&parser->token, operations[i].sign))
            return &operations[i];
    return *parser->token.text == '%' ? &percent : &none;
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
    uint32_t name = add_text(parser, R_FORM_NAME, &parser->token);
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
        uint32_t item = is_empty ? add_name(parser, "") : parse_expression(parser, POWER_HELP);
        node_at(parser, item)->name = name;
        append(parser, list, item);
    }
    if (opening[1])
        cross(parser, closing, IN_PARENTHESES);
    cross(parser, closing, outside);
}

static void append_expression(struct parser *parser, uint32_t call, enum power least)
{
    append(parser, call, parse_expression(parser, least));
}

static void parse_function(struct parser *parser, uint32_t call)
{
    uint32_t parameters = add_node(parser, R_FORM_PARAMETERS, R_SHAPE_LIST, parser->token.line);
    parse_items(parser, parameters, "(");
    if (!node_at(parser, parameters)->first)
        node_at(parser, parameters)->shape = R_SHAPE_NULL;
    append(parser, call, parameters);
    append_expression(parser, call, POWER_EQUALS);
}

static void parse_loop_or_if(struct parser *parser, uint32_t call)
{
    enum r_form form = node_at(parser, call)->form;
    if (form != R_FORM_REPEAT) {
        enum surround outside = cross(parser, "(", IN_PARENTHESES);
        append_expression(parser, call, POWER_HELP);
        if (form == R_FORM_FOR && accept(parser, "in"))
            append_expression(parser, call, POWER_HELP);
        cross(parser, ")", outside);
    }
    append_expression(parser, call, POWER_EQUALS);

    struct parser ahead = *parser;
    if (parser->surround != IN_NOTHING)
        skip_newlines(&ahead);
    if (form == R_FORM_IF && accept(&ahead, "else")) {
        *parser = ahead;
        append_expression(parser, call, POWER_EQUALS);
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
    uint32_t statement = parse_expression(parser, POWER_HELP);
    const struct r_token *next = &parser->token;
    parser->has_failed |= next->kind != R_TOKEN_NEWLINE && next->kind != R_TOKEN_END &&
                          !r_token_is(next, ";") && !r_token_is(next, "}");
    return statement;
}

// An expression that starts with a sign or a reserved word is a call of that.
static uint32_t parse_construct(struct parser *parser)
{
    struct r_token token = parser->token;
    enum power prefix = operation_at(parser)->prefix;
    uint32_t head =
        r_token_is(&token, "\\") ? add_name(parser, "function") : add_text(parser, R_FORM_NAME, &token);
    uint32_t call = add_call(parser, head, token.line);
    enum r_form form = node_at(parser, call)->form;
    if (form == R_FORM_BLOCK) {
        enum surround outside = cross(parser, "{", IN_BRACES);
        while (find_statement(parser))
            append(parser, call, parse_statement(parser));
        cross(parser, "}", outside);
        return call;
    }
    if (r_token_is(&token, "(")) {
        enum surround outside = cross(parser, "(", IN_PARENTHESES);
        append_expression(parser, call, POWER_HELP);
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
        return add_text(parser, token.kind == R_TOKEN_NAME ? R_FORM_NAME : R_FORM_STRING, &token);
    uint64_t shape = token.kind == R_TOKEN_NUMBER ? r_shape_number(token.number) : R_SHAPE_NULL;
    return add_node(parser, R_FORM_CONSTANT, shape, token.line);
}

static uint32_t parse_infix(struct parser *parser, uint32_t left, const struct operation *operation)
{
    struct r_token sign = parser->token;
    enum power power = operation->infix;
    bool groups_right = power == POWER_EQUALS || power == POWER_LEFT_ARROW || power == POWER_EXPONENT;
    advance(parser);
    uint32_t right =
        power == POWER_ACCESS ? parse_operand(parser) : parse_expression(parser, power + !groups_right);
    if (r_token_is(&sign, "|>"))
        return join_pipe(parser, left, right);
    uint32_t head =
        operation->function ? add_name(parser, operation->function) : add_text(parser, R_FORM_NAME, &sign);
    uint32_t call = add_call(parser, head, node_at(parser, left)->line);
    append(parser, call, power == POWER_RIGHT_ARROW ? right : left);
    append(parser, call, power == POWER_RIGHT_ARROW ? left : right);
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
        uint32_t call = add_call(parser, i ? add_name(parser, openings[i]) : left, line);
        if (i)
            append(parser, call, left);
        parse_items(parser, call, openings[i]);
        return call;
    }
    return 0;
}

// Takes in the operators that bind at least so tightly.
static uint32_t parse_expression(struct parser *parser, enum power least)
{
    parser->nesting++;
    uint32_t left = parse_operand(parser);
    while (!parser->has_failed) {
        const struct operation *operation = operation_at(parser);
        uint32_t whole =
            operation->infix >= least ? parse_infix(parser, left, operation) : parse_brackets(parser, left);
        if (!whole)
            break;
        left = whole;
    }
    parser->nesting--;
    return left;
}

static uint64_t label_of(const struct r_node *nodes, uint32_t node, uint32_t depth)
{
    if (!nodes[node].first)
        return nodes[node].shape;
    uint64_t label = R_SHAPE_LIST;
    for (uint32_t item = nodes[node].first; item; item = nodes[item].next) {
        if (depth == R_LABEL_DEPTH || nodes[item].index == R_LABEL_WIDTH)
            break;
        if (nodes[item].name != R_SHAPE_OF_NAME("value"))
            label = r_shape_append(label, nodes[item].name, label_of(nodes, item, depth + 1));
    }
    return label;
}

bool r_syntax_parse(struct r_syntax *syntax, const char *text, size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct parser parser = {syntax, {text, text + size, 1}};
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        parser.lexer.at += strlen(byte_order_mark);
    buffer_append(&syntax->texts, "", 1);
    size_t sound_count = add_node(&parser, R_FORM_CONSTANT, 0, 0) + 1;
    for (advance(&parser); find_statement(&parser);) {
        parse_statement(&parser);
        sound_count = parser.has_failed ? sound_count : syntax->nodes.count;
    }
    syntax->nodes.count = sound_count;
    for (uint32_t node = 1; node < sound_count; node++)
        node_at(&parser, node)->label = (uint32_t)label_of(syntax->nodes.items, node, 0);
    return !parser.has_failed && parser.lexer.at == parser.lexer.end && parser.token.kind == R_TOKEN_END;
}

void r_syntax_free(struct r_syntax *syntax)
{
    vec_free(&syntax->nodes);
    buffer_free(&syntax->texts);
}

uint32_t r_syntax_item(const struct r_syntax *syntax, uint32_t list, uint32_t index)
{
    for (uint32_t item = syntax->nodes.items[list].first; item; item = syntax->nodes.items[item].next)
        if (index-- == 0)
            return item;
    return 0;
}
