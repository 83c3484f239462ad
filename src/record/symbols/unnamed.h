// What can be told of code that no symbol covers.
#pragma once

#include "record/symbols/symtab.h"

// The bounds of the function around the address, from the unwind tables. The name is null.
bool unnamed_function(const struct binary *binary, uint64_t address, struct symbol *found);

// The bounds of the PLT stub around the address, with the name of the function that it leads to, or "".
bool unnamed_stub(const struct binary *binary, const struct symtab *dynamic, uint64_t address,
                  struct symbol *found);
