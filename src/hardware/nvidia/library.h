// NVIDIA's libraries are loaded at run time, each into a struct of pointers to its functions.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// If several have one offset, the first that the library has is taken.
struct library_function {
    const char *name; // null ends a table
    size_t offset;
    bool is_required;
};

// Fills in the struct, which must be zeroed. Returns the name of a required function that is missing, or
// null.
const char *library_bind(void *handle, const struct library_function *table, void *functions);
