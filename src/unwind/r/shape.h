// Hashes of R expressions, by which the code that R is running is found in a script's text. The walker
// computes them from R's objects and the collector from the text, and both must arrive at the same.
//
// A *shape* covers a whole expression. A *label* covers its first few levels, and so costs little.
#pragma once

#include "base/compiler.h"
#include "base/hash.h"

#include <stdbool.h>

enum r_shape_kind {
    R_SHAPE_SYMBOL = 1,
    R_SHAPE_STRING,
    R_SHAPE_NUMBER,
    R_SHAPE_NULL,
    R_SHAPE_LIST,   // a call, or the parameters of a function
    R_SHAPE_OPAQUE, // a value that no text spells
};

enum {
    R_SHAPE_TEXT_BYTES = 64, // of a name or string, no more are looked at
    R_SHAPE_MAX_DEPTH = 400, // a deeper expression has no shape
    R_LABEL_DEPTH = 4,
    R_LABEL_WIDTH = 6,
};

// `bytes` need only hold the first R_SHAPE_TEXT_BYTES of the `size`.
//
// Byte code calls the target of `x[i] <- v` "`[<-`(x, i, value = v)". That gets the label of `x[i]`, since
// the arrow is dropped here, and labels leave out an argument that is named `value`.
static inline uint64_t r_shape_text(enum r_shape_kind kind, const char *bytes, size_t size)
{
    bool is_setter = size > 2 && size <= R_SHAPE_TEXT_BYTES && bytes[0] != '<' && bytes[size - 2] == '<' &&
                     bytes[size - 1] == '-';
    size -= is_setter ? 2 : 0;
    return hash_mix(hash_mix(kind, hash_bytes(bytes, MIN(size, R_SHAPE_TEXT_BYTES))), size);
}

#define R_SHAPE_OF_NAME(literal) r_shape_text(R_SHAPE_SYMBOL, literal, sizeof(literal) - 1)

// Whether a name is that of one of magrittr's pipes.
static inline bool r_shape_is_pipe(uint64_t name)
{
    return name == R_SHAPE_OF_NAME("%>%") || name == R_SHAPE_OF_NAME("%<>%") ||
           name == R_SHAPE_OF_NAME("%T>%");
}

// Of any type; each NA is a NaN. The last bits are dropped, because R has a strtod of its own.
static inline uint64_t r_shape_number(double number)
{
    union {
        float number;
        uint32_t bits;
    } rounded = {(float)number};
    return hash_mix(R_SHAPE_NUMBER, __builtin_isnan(number) ? UINT32_MAX : rounded.bits);
}

// Adds an item to a list, which starts as R_SHAPE_LIST. `name` is 0 if the item has none.
static inline uint64_t r_shape_append(uint64_t list, uint64_t name, uint64_t item)
{
    return hash_mix(hash_mix(hash_mix(list, name), R_SHAPE_LIST), item);
}
