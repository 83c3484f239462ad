// Builds the tree of syntax.h for the parser, and keeps its shapes right. What adds a node returns its
// index.
#pragma once

#include "record/symbols/r/syntax.h"
#include "record/symbols/r/tokens.h"

uint32_t r_tree_add_node(struct r_syntax *syntax, enum r_form form, uint64_t shape, uint32_t line);

// A name or a string.
uint32_t r_tree_add_text(struct r_syntax *syntax, enum r_form form, const struct r_token *token);

uint32_t r_tree_add_name(struct r_syntax *syntax, const char *name, uint32_t line);

// A call with no arguments yet.
uint32_t r_tree_add_call(struct r_syntax *syntax, uint32_t function, uint32_t line);

// The item must be complete.
void r_tree_append(struct r_syntax *syntax, uint32_t list, uint32_t item);

// `value |> call` leaves no trace: the value becomes an argument, or the head of a chain such as `_$a[1]`.
// Returns the call, or 0 if it is none.
uint32_t r_tree_join_pipe(struct r_syntax *syntax, uint32_t value, uint32_t call);

// Gives every node its label, once the tree is whole.
void r_tree_label(struct r_syntax *syntax);
