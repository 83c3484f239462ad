// libdw's view of one ELF file, whose compressed sections it is not left to unpack.
#pragma once

#include "record/symbols/dwarf/inflated.h"

#include <elfutils/libdw.h>

struct dwarf_file {
    Elf *elf;
    Dwarf *dwarf;
    VEC(struct inflated) sections;
};

// Only `elf` is set beforehand. Null if libdw finds nothing to read.
Dwarf *dwarf_file_begin(struct dwarf_file *file);
void dwarf_file_end(struct dwarf_file *file);

// As inflated_mend, for any of its sections.
bool dwarf_file_mend(struct dwarf_file *file, const void *address);
