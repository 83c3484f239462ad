// The functions, inlined calls and lines at an address, from DWARF.
#pragma once

#include "symbols/symbols.h"

#include <libelf.h>

struct debug_info;

// Null if the file has none. `shared` is its dwz file or null, and both must outlive the result.
// Addresses below `code_start` belong to code that the linker discarded. Nothing is read yet.
struct debug_info *debug_info_new(Elf *elf, Elf *shared, uint64_t code_start);
void debug_info_free(struct debug_info **info);

// Fills in what it can of an empty location. False if the function's name should come from a symbol.
bool debug_info_locate(struct debug_info *info, uint64_t address, struct symbol_location *location);
