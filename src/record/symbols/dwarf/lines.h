// The rows of a DWARF line table. libdw's own reader sorts all the rows into one list, in which those of
// code that the linker discarded, at address 0 and up, mingle with the real ones.
#pragma once

#include "record/symbols/dwarf/line_header.h"
#include "record/symbols/ranges.h"

struct line_row {
    uint64_t address;
    uint32_t file, line; // line 0 is code that belongs to no one line
};

struct lines {
    VEC(struct line_row) rows;
    struct ranges sequences; // the value is the first row, and the number of rows above bit 32
};

// Leaves out sequences that start below `code_start`.
void lines_read(const struct line_header *header, uint64_t code_start, struct lines *lines);
void lines_free(struct lines *lines);

// Null if no row covers the address. Otherwise `end`, unless it is null, is where the row's code ends.
const struct line_row *lines_find(struct lines *lines, uint64_t address, uint64_t *end);
