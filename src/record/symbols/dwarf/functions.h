// What DWARF says of a function: its readable name, and where it is defined.
#pragma once

#include "record/symbols/dwarf/units.h"

struct description {
    char *name; // null if it has none
    const char *file;
    uint32_t line; // null and 0 if unknown
    enum language language;
    bool is_outlined; // the body of an OpenMP construct
    bool is_vague;    // the symbol table is likely to have a better name
};

struct functions {
    struct table descriptions;
    unsigned depth; // of descriptions that wait for that of their parent
};

struct functions functions_new(void);
void functions_free(struct functions *functions);

// Describes a function or an inlined call; all the copies of a function get the same. The strings last
// until functions_free.
struct description functions_describe(struct functions *functions, struct units *units, Dwarf_Die entry);
