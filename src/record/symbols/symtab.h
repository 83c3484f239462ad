// One ELF symbol table, asked which function holds an address.
#pragma once

#include "record/symbols/binary.h"

// All zeros is an empty table.
struct symtab {
    const Elf64_Sym *symbols;
    size_t count;
    struct cursor strings;
    uint32_t scans;
    struct symtab_index *index; // made once scanning no longer pays
};

struct symbol {
    const char *name; // as it is in the file
    uint64_t start, end;
};

// The file's table of this type, SHT_SYMTAB or SHT_DYNSYM. `elf` may be null.
struct symtab symtab_of(Elf *elf, uint32_t type);
void symtab_free(struct symtab *table);

// The best-known name of the function that holds the address. A symbol without a size holds only its
// first byte.
bool symtab_find(struct symtab *table, uint64_t address, struct symbol *found);

// "" if there is no such symbol.
const char *symtab_name(const struct symtab *table, size_t index);
