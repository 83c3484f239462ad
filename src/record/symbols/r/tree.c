#include "record/symbols/r/tree.h"

#include "unwind/r/shape.h"

#include <string.h>

static const struct {
    const char *function;
    enum r_form form;
} forms[] = {
    {"<-", R_FORM_ASSIGNMENT},     {"<<-", R_FORM_ASSIGNMENT}, {"=", R_FORM_ASSIGNMENT},
    {"function", R_FORM_FUNCTION}, {"{", R_FORM_BLOCK},        {"if", R_FORM_IF},
    {"for", R_FORM_FOR},           {"while", R_FORM_WHILE},    {"repeat", R_FORM_REPEAT},
};

static struct r_node *node_at(const struct r_syntax *syntax, uint32_t index)
{
    return &syntax->nodes.items[index];
}

uint32_t r_tree_add_node(struct r_syntax *syntax, enum r_form form, uint64_t shape, uint32_t line)
{
    struct r_node node = {.shape = shape, .line = line, .form = form};
    return (uint32_t)VEC_PUSH(&syntax->nodes, node);
}

uint32_t r_tree_add_text(struct r_syntax *syntax, enum r_form form, const struct r_token *token)
{
    struct buffer *texts = &syntax->texts;
    size_t start = texts->size;
    r_token_value(token, texts);
    uint64_t shape = r_shape_text(form == R_FORM_NAME ? R_SHAPE_SYMBOL : R_SHAPE_STRING, texts->bytes + start,
                                  texts->size - start);
    buffer_append(texts, "", 1);
    uint32_t node = r_tree_add_node(syntax, form, shape, token->line);
    node_at(syntax, node)->text = (uint32_t)start;
    return node;
}

uint32_t r_tree_add_name(struct r_syntax *syntax, const char *name, uint32_t line)
{
    struct r_token token = {R_TOKEN_NAME, line, name, strlen(name)};
    return r_tree_add_text(syntax, R_FORM_NAME, &token);
}

static const char *text_of(const struct r_syntax *syntax, uint32_t node)
{
    return syntax->texts.bytes + node_at(syntax, node)->text;
}

void r_tree_append(struct r_syntax *syntax, uint32_t list, uint32_t item)
{
    struct r_node *parent = node_at(syntax, list), *child = node_at(syntax, item);
    child->parent = list;
    child->next = 0;
    child->index = parent->first ? node_at(syntax, parent->last)->index + 1 : 0;
    *(parent->first ? &node_at(syntax, parent->last)->next : &parent->first) = item;
    parent->last = item;
    parent->shape = r_shape_append(parent->shape, child->name, child->shape);
}

uint32_t r_tree_add_call(struct r_syntax *syntax, uint32_t function, uint32_t line)
{
    struct r_node *head = node_at(syntax, function);
    if (head->form == R_FORM_STRING) {
        head->form = R_FORM_NAME;
        head->shape =
            r_shape_text(R_SHAPE_SYMBOL, text_of(syntax, function), strlen(text_of(syntax, function)));
    }
    enum r_form form = R_FORM_CALL;
    for (size_t i = 0; head->form == R_FORM_NAME && i < COUNT_OF(forms); i++)
        if (strcmp(text_of(syntax, function), forms[i].function) == 0)
            form = forms[i].form;
    uint32_t call = r_tree_add_node(syntax, form, R_SHAPE_LIST, line);
    r_tree_append(syntax, call, function);
    return call;
}

// Builds the list anew, with `item` in the place of `old`, or else as its first argument.
static void put_item(struct r_syntax *syntax, uint32_t list, uint32_t old, uint32_t item)
{
    struct r_node *parent = node_at(syntax, list);
    uint32_t at = parent->first;
    parent->first = 0;
    parent->shape = R_SHAPE_LIST;
    node_at(syntax, item)->name = node_at(syntax, old)->name;
    for (uint32_t next; at; at = next) {
        next = node_at(syntax, at)->next;
        r_tree_append(syntax, list, at == old ? item : at);
        if (!old && at == parent->first)
            r_tree_append(syntax, list, item);
    }
}

static bool is_placeholder(const struct r_syntax *syntax, uint32_t node)
{
    return node_at(syntax, node)->form == R_FORM_NAME && strcmp(text_of(syntax, node), "_") == 0;
}

uint32_t r_tree_join_pipe(struct r_syntax *syntax, uint32_t value, uint32_t call)
{
    uint32_t placeholder = 0;
    for (uint32_t at = call; at && !placeholder; at = r_syntax_item(syntax, at, 1))
        placeholder = is_placeholder(syntax, at) ? at : 0;
    for (uint32_t item = node_at(syntax, call)->first; item; item = node_at(syntax, item)->next)
        placeholder = is_placeholder(syntax, item) ? item : placeholder;
    if (node_at(syntax, call)->form < R_FORM_CALL)
        return 0;
    uint32_t list = placeholder ? node_at(syntax, placeholder)->parent : call;
    put_item(syntax, list, placeholder, value);
    for (; list != call; list = node_at(syntax, list)->parent)
        put_item(syntax, node_at(syntax, list)->parent, list, list);
    node_at(syntax, call)->line = node_at(syntax, value)->line;
    return call;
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

void r_tree_label(struct r_syntax *syntax)
{
    for (uint32_t node = 1; node < syntax->nodes.count; node++)
        node_at(syntax, node)->label = (uint32_t)label_of(syntax->nodes.items, node, 0);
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

// As call_prepend_dot in magrittr's src/pipe.c.
uint64_t r_syntax_running_shape(const struct r_syntax *syntax, uint32_t node)
{
    const struct r_node *nodes = syntax->nodes.items, *stage = &nodes[node];
    if (stage->index != 2 || !r_shape_is_pipe(nodes[nodes[stage->parent].first].shape))
        return stage->shape;
    const uint64_t dot = R_SHAPE_OF_NAME(".");
    uint64_t shape = r_shape_append(R_SHAPE_LIST, 0, stage->first ? nodes[stage->first].shape : stage->shape);
    shape = r_shape_append(shape, 0, dot);
    for (uint32_t item = nodes[stage->first].next; item; item = nodes[item].next) {
        if (nodes[item].shape == dot)
            return stage->shape;
        shape = r_shape_append(shape, nodes[item].name, nodes[item].shape);
    }
    return shape;
}
