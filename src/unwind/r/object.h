// R's objects, read without its help. Their layout on 64-bit machines has been the same since R 3.5.
#pragma once

#include "unwind/script.h"

enum r_type {
    R_NULL = 0,
    R_SYMBOL = 1,
    R_PAIRLIST = 2,
    R_CLOSURE = 3,
    R_ENVIRONMENT = 4,
    R_PROMISE = 5,
    R_CALL = 6,
    R_SPECIAL = 7, // a primitive that evaluates its own arguments, such as `<-` or `for`
    R_BUILTIN = 8,
    R_CHARACTERS = 9,
    R_LOGICALS = 10,
    R_INTEGERS = 13,
    R_REALS = 14,
    R_COMPLEXES = 15,
    R_STRINGS = 16,
    R_LIST = 19,
    R_EXPRESSIONS = 20,
    R_BYTE_CODE = 21,
    R_UNREADABLE = 32, // ours
};

enum { R_VECTOR_HEADER_BYTES = 48 };

struct r_object {
    uint64_t header, attributes, collector_links[2];
    union {
        struct {
            uint64_t item, rest, name;
        } cell; // of a pairlist or a call
        struct {
            uint64_t length, capacity, first;
        } vector;
        struct {
            uint64_t characters, value, internal; // the value is that in base
        } symbol;
        struct {
            uint32_t number;
        } primitive;
        struct {
            uint64_t parameters, body, environment;
        } closure;
        struct {
            uint64_t value, code, environment;
        } promise;
        struct {
            uint64_t bindings, parent;
        } environment;
        struct {
            uint64_t instructions, constants;
        } byte_code;
    };
};

// An object that computes its elements has none to read, and counts as unreadable.
static inline enum r_type r_type_of(const struct r_object *object)
{
    enum { TYPE_MASK = 0x1f, COMPUTED = 0x80 };
    return object->header & COMPUTED ? R_UNREADABLE : (enum r_type)(object->header & TYPE_MASK);
}

static inline bool r_is_list(enum r_type type)
{
    return type == R_CALL || type == R_PAIRLIST;
}

// For an object that the next walk will read too.
enum r_type r_watch(struct script_walk *walk, uint64_t address, struct r_object *object);

// For one that is read once, to describe it.
enum r_type r_read(struct script_walk *walk, uint64_t address, struct r_object *object);

// The item with this index of a call or pairlist, or 0.
uint64_t r_item(struct script_walk *walk, uint64_t list, uint32_t index);

// The item of a pairlist that has this name, or 0.
uint64_t r_named_item(struct script_walk *walk, uint64_t list, const char *name);

uint64_t r_attribute(struct script_walk *walk, uint64_t address, const char *name);

// Copies a symbol's name or a vector's first string, cut to fit and with a NUL. Returns its whole length.
size_t r_text(struct script_walk *walk, uint64_t address, char *text, size_t capacity);

bool r_text_is(struct script_walk *walk, uint64_t address, const char *expected);
