// The C library picks one of several variants of memcpy or sin for the CPU, and a stripped one names none
// of them. But the code that picks, an IFUNC's resolver, has the function's name and takes their addresses.
#pragma once

#include "record/symbols/ranges.h"
#include "record/symbols/symtab.h"

// All zeros before the first question.
struct variants {
    struct ranges starts;
    bool is_read;
};

// The name of the function of which a variant starts at the address, or null.
const char *variants_name(struct variants *variants, const struct binary *binary,
                          const struct symtab *dynamic, uint64_t start);

void variants_free(struct variants *variants);
