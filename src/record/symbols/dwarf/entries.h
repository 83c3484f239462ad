// The tree of DWARF entries in one unit. It is walked once, for what libdw would walk it again each time.
#pragma once

#include "core/table.h"
#include "record/symbols/ranges.h"

#include <elfutils/libdw.h>

// In each set of ranges, the value is an entry's distance from the root in bytes.
struct entries {
    Dwarf_Die root;
    uint64_t code_start;
    bool is_walked;
    uint64_t size;           // from the root to the end of the unit
    struct ranges functions; // by address
    struct ranges scopes;    // by the distances of the entries in them
    struct table inlines; // for each function or inlined call that was asked about, the calls inlined there
};

struct entries entries_of(Dwarf_Die root, uint64_t code_start);
void entries_free(struct entries *entries);

// The function with code at this address. Returns the range of that code, or null.
const struct range *entries_function_at(struct entries *entries, uint64_t address, Dwarf_Die *function);

// Goes from a function or an inlined call to the call that is inlined in it at this address, if there is one.
bool entries_step_inward(struct entries *entries, uint64_t address, Dwarf_Die *entry);

// The nearest namespace, module, type or function around an entry.
bool entries_scope_of(struct entries *entries, const Dwarf_Die *entry, Dwarf_Die *scope);

// An attribute's value, taken from the entry's origin or declaration if need be. Null or 0 if it has none.
const char *entry_string(Dwarf_Die *entry, unsigned name);
uint64_t entry_number(Dwarf_Die *entry, unsigned name);

// Follows a reference such as DW_AT_specification as far as it leads.
Dwarf_Die entry_follow(Dwarf_Die entry, unsigned name);

// Adds those ranges of the entry's code that start at `code_start` or above.
void entry_add_ranges(Dwarf_Die *entry, uint64_t code_start, uint64_t value, struct ranges *ranges);
