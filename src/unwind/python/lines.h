// Reads the line table of a Python code object.
#pragma once

#include "unwind/memory.h"

struct python_line_table {
    uint32_t minor; // of the Python whose format it has
    uint32_t first_line;
    uint64_t address, size; // of its bytes
};

// The line of the instruction at `offset` bytes into the bytecode; for one that has none, that of the last
// before it. 0 if the table cannot be read.
uint32_t python_line_at(struct memory *memory, struct python_line_table table, uint64_t offset);
