#include "record/symbols/symtab.h"

#include <string.h>

struct symtab symtab_of(Elf *elf, uint32_t type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = section_header(section);
        if (header->sh_type != type)
            continue;
        struct cursor bytes = section_bytes(section);
        return (struct symtab){
            .symbols = (const Elf64_Sym *)bytes.start,
            .count = cursor_remaining(&bytes) / sizeof(Elf64_Sym),
            .strings = section_bytes(elf_getscn(elf, header->sh_link)),
        };
    }
    return (struct symtab){0};
}

void symtab_free(struct symtab *table)
{
    ranges_free(&table->index);
}

const char *symtab_name(const struct symtab *table, size_t index)
{
    return index < table->count ? string_at(table->strings, table->symbols[index].st_name) : "";
}

// Assembly often gives its functions no type, but a local symbol with neither type nor size is a label.
static bool is_code(const Elf64_Sym *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || !symbol->st_name)
        return false;
    if (type == STT_NOTYPE)
        return symbol->st_size || ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

static uint64_t extent(const Elf64_Sym *symbol)
{
    return MAX(symbol->st_size, 1);
}

// Lower for the alias that a user would know: malloc, not __libc_malloc; MPI_Send, not PMPI_Send.
static uint64_t obscurity(const struct symtab *table, const Elf64_Sym *symbol)
{
    const char *name = string_at(table->strings, symbol->st_name);
    uint64_t is_local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
    return (uint64_t)(name[0] == '_') << 33 | is_local << 32 | (uint32_t)strcspn(name, "@");
}

static bool is_better(const struct symtab *table, const Elf64_Sym *a, const Elf64_Sym *b)
{
    if (!a->st_size != !b->st_size)
        return a->st_size;
    if (a->st_value != b->st_value)
        return a->st_value > b->st_value;
    uint64_t of_a = obscurity(table, a), of_b = obscurity(table, b);
    return of_a != of_b ? of_a < of_b : a < b;
}

static const Elf64_Sym *better_of(const struct symtab *table, const Elf64_Sym *best, const Elf64_Sym *symbol,
                                  uint64_t address)
{
    bool holds = address - symbol->st_value < extent(symbol) && address >= symbol->st_value;
    return holds && is_code(symbol) && (!best || is_better(table, symbol, best)) ? symbol : best;
}

static const Elf64_Sym *scan(const struct symtab *table, uint64_t address)
{
    const Elf64_Sym *best = NULL;
    for (size_t i = 0; i < table->count; i++)
        if (UNLIKELY(address - table->symbols[i].st_value <= table->symbols[i].st_size))
            best = better_of(table, best, &table->symbols[i], address);
    return best;
}

static void make_index(struct symtab *table)
{
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (is_code(symbol))
            ranges_add(&table->index, symbol->st_value, symbol->st_value + extent(symbol), i);
    }
    ranges_sort(&table->index);
}

static const Elf64_Sym *search(struct symtab *table, uint64_t address)
{
    const struct range *first = table->index.all.items, *last = ranges_find(&table->index, address);
    const Elf64_Sym *best = NULL;
    for (size_t i = last ? (size_t)(last - first) + 1 : 0; i-- > 0 && first[i].reach > address;) {
        if (best && best->st_size && first[i].start < best->st_value)
            break;
        best = better_of(table, best, &table->symbols[first[i].value], address);
    }
    return best;
}

bool symtab_find(struct symtab *table, uint64_t address, struct symbol *found)
{
    if (table->scans < SCANS_BEFORE_SORTING && ++table->scans == SCANS_BEFORE_SORTING)
        make_index(table);
    const Elf64_Sym *best =
        table->scans < SCANS_BEFORE_SORTING ? scan(table, address) : search(table, address);
    if (!best)
        return false;
    *found = (struct symbol){string_at(table->strings, best->st_name), best->st_value,
                             best->st_value + best->st_size};
    return found->name[0];
}
