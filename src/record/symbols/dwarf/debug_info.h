// The functions, inlined calls and lines at an address, from DWARF.
#pragma once

#include "record/symbols/binary.h"
#include "record/symbols/symbols.h"

struct debug_info;

// Null if the file has none. `shared` is its dwz file or no file, and both must outlive the result.
// Nothing is read yet.
struct debug_info *debug_info_new(const struct binary *file, const struct binary *shared);
void debug_info_free(struct debug_info **info);

// Fills in what it can of an empty location. False if the function's name should come from a symbol.
bool debug_info_locate(struct debug_info *info, uint64_t address, struct symbol_location *location);

// debug_info_locate faults where it meets a part that is still compressed. This is the guard's mender for
// that.
bool debug_info_mend(struct debug_info *info, const void *address);
