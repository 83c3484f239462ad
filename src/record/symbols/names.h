// Turns the names that compilers make into those that people wrote.
#pragma once

#include "core/buffer.h"
#include "profile/rows.h"

#include <stdbool.h>

// Follows the name of a function for the bodies of its OpenMP constructs.
#define NAME_OPENMP_MARK " [OpenMP]"

// Appends the readable form of a symbol. Returns the language that its mangling shows.
enum language name_from_symbol(const char *symbol, struct buffer *name);

// Whether a compiler made this symbol for the body of an OpenMP construct.
bool name_is_outlined(const char *symbol);

// Appends a qualified C++ name, without ABI tags and the parameters of the functions and lambdas in it.
void name_tidy(const char *text, struct buffer *name);

// The same for a function's whole name, which Cython may have made up.
void name_from_identifier(const char *identifier, struct buffer *name);

// Appends a C++ name without its template arguments.
void name_without_arguments(const char *text, struct buffer *name);
