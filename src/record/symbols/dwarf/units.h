// The compilation units of one binary's DWARF. Each part of a unit is read when first needed.
#pragma once

#include "profile/rows.h"
#include "record/symbols/dwarf/entries.h"
#include "record/symbols/dwarf/lines.h"

struct unit {
    Dwarf_Die root;     // of its entries, which may be in a .dwo file
    Dwarf_Die skeleton; // the part that is in the binary; the root itself unless the unit is split
    uint64_t code_start;
    uint64_t fingerprint;
    enum language language;
    char *compiler; // or null
    struct line_header header;
    struct lines lines;
    struct entries entries;
    bool has_header, has_lines;
};

struct units {
    Dwarf *dwarf;
    uint64_t code_start;  // addresses below it belong to code that the linker discarded
    struct ranges ranges; // the value is the unit's offset
    struct table listed;  // the offsets of the units that .debug_aranges covers
    struct table by_handle;
    bool has_listed, has_unlisted;
};

struct units units_of(Dwarf *dwarf, uint64_t code_start);
void units_free(struct units *units);

// The unit with code at this address, or null. Units stay in place until units_free.
struct unit *units_at(struct units *units, uint64_t address);

// The unit that an entry or attribute with this `cu` is in.
struct unit *units_holding(struct units *units, Dwarf_CU *handle);

// Whether its .dwo file has been overwritten since the unit was first seen.
bool unit_has_changed(struct unit *unit);

// The path of one of the unit's files, or null.
const char *unit_path(struct unit *unit, uint64_t file);

struct lines *unit_lines(struct unit *unit);
