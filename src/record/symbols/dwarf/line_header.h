// The header of a DWARF line table, versions 2 to 5: its files, and how to run its program.
#pragma once

#include "base/cursor.h"
#include "core/vec.h"

#include <libelf.h>

struct line_file {
    const char *name;
    uint64_t folder;
    char *path; // made when first asked for
};

struct line_header {
    VEC(const char *) folders; // the first is where the compiler ran
    VEC(struct line_file) files;
    struct cursor program;
    const uint8_t *operand_counts; // of the standard opcodes, from 1
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
};

// Reads the table at an offset of .debug_line. A damaged one has no files and an empty program.
void line_header_read(Elf *elf, uint64_t offset, const char *build_folder, struct line_header *header);
void line_header_free(struct line_header *header);

// Null if there is no such file. The path lasts as long as the header.
const char *line_header_path(struct line_header *header, uint64_t file);

// Takes a unit that starts with its length, as in most DWARF sections, and returns what follows the length.
struct cursor take_dwarf_unit(struct cursor *in, unsigned *offset_size);
