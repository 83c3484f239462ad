// An R script as a tree, with the same lists and leaves that R's own parser makes of it.
#pragma once

#include "core/buffer.h"
#include "core/vec.h"

#include <stdbool.h>

// What a node is, or for a call, what it calls.
enum r_form {
    R_FORM_CONSTANT,
    R_FORM_NAME,
    R_FORM_STRING,
    R_FORM_PARAMETERS,
    R_FORM_CALL, // any but the following
    R_FORM_ASSIGNMENT,
    R_FORM_FUNCTION,
    R_FORM_BLOCK,
    R_FORM_IF,
    R_FORM_FOR,
    R_FORM_WHILE,
    R_FORM_REPEAT,
};

// Nodes refer to each other by index, and 0 is none. A call's first item is the function.
struct r_node {
    uint64_t shape; // see unwind/r/shape.h
    uint64_t name;  // the shape of its name as an argument, or 0
    uint32_t label;
    uint32_t parent, first, last, next;
    uint32_t index;      // among its parent's items
    uint32_t line;       // where it starts
    uint32_t stage_line; // where it starts, if it is a stage of a pipe but the first; or 0
    uint32_t text;       // of a name or string: an offset into `texts`
    enum r_form form;
};

// The top-level expressions are the nodes that have no parent.
struct r_syntax {
    VEC(struct r_node) nodes;
    struct buffer texts;
};

// The text must be followed by a NUL. At a syntax error it returns false, and keeps the expressions before
// that one, which are those that R runs.
bool r_syntax_parse(struct r_syntax *syntax, const char *text, size_t size);

void r_syntax_free(struct r_syntax *syntax);

// The shape of what R evaluates for a node. magrittr's pipe makes `f(., x)` of its stage `f(x)`.
uint64_t r_syntax_running_shape(const struct r_syntax *syntax, uint32_t node);

// The item of a list with this index, or 0.
uint32_t r_syntax_item(const struct r_syntax *syntax, uint32_t list, uint32_t index);
