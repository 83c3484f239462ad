#include "record/symbols/symtab.h"

#include "core/alloc.h"

#include <stdlib.h>
#include <string.h>

enum { SCANS_BEFORE_INDEX = 6, SYMBOLS_PER_BUCKET = 4 };

// Functions by where they start, in buckets of equal width. It takes no sorting, and 8 bytes a symbol.
struct symtab_index {
    uint64_t lowest, last_bucket;
    unsigned shift;
    uint32_t *next; // in its bucket, by symbol; both here and in a bucket, an index plus 1, or 0 for none
    struct bucket {
        uint64_t reach; // the highest end in this bucket and those below
        uint32_t first;
    } buckets[];
};

struct symtab symtab_of(Elf *elf, uint32_t type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = section_header(section);
        if (header->sh_type != type)
            continue;
        struct cursor bytes = section_bytes(section);
        return (struct symtab){
            .symbols = (const Elf64_Sym *)bytes.start,
            .count = MIN(cursor_remaining(&bytes) / sizeof(Elf64_Sym), UINT32_MAX),
            .strings = section_bytes(elf_getscn(elf, header->sh_link)),
        };
    }
    return (struct symtab){0};
}

void symtab_free(struct symtab *table)
{
    if (table->index)
        free(table->index->next);
    alloc_free(&table->index);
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

static size_t bucket_of(const struct symtab_index *index, uint64_t address)
{
    return MIN((MAX(address, index->lowest) - index->lowest) >> index->shift, index->last_bucket);
}

// Labels such as _end may lie far from all code, so only functions with a size set the width.
static struct symtab_index *make_index(const struct symtab *table)
{
    uint64_t lowest = UINT64_MAX, highest = 0, buckets = table->count / SYMBOLS_PER_BUCKET + 2;
    for (size_t i = 0; i < table->count; i++)
        if (is_code(&table->symbols[i]) && table->symbols[i].st_size) {
            lowest = MIN(lowest, table->symbols[i].st_value);
            highest = MAX(highest, table->symbols[i].st_value);
        }
    struct symtab_index *index = alloc_zeroed(1, sizeof *index + buckets * sizeof *index->buckets);
    *index =
        (struct symtab_index){lowest, buckets - 1, .next = alloc_zeroed(table->count, sizeof *index->next)};
    while ((MAX(highest, lowest) - lowest) >> index->shift >= buckets)
        index->shift++;
    for (uint32_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (!is_code(symbol))
            continue;
        struct bucket *bucket = &index->buckets[bucket_of(index, symbol->st_value)];
        index->next[i] = bucket->first;
        *bucket = (struct bucket){MAX(bucket->reach, symbol->st_value + extent(symbol)), i + 1};
    }
    for (size_t i = 1; i < buckets; i++)
        index->buckets[i].reach = MAX(index->buckets[i].reach, index->buckets[i - 1].reach);
    return index;
}

// Of the functions that hold the address, the one that starts last is best, so lower buckets are left then.
static const Elf64_Sym *search(const struct symtab *table, uint64_t address)
{
    const struct symtab_index *index = table->index;
    const Elf64_Sym *best = NULL;
    for (size_t bucket = bucket_of(index, address) + 1;
         bucket-- > 0 && index->buckets[bucket].reach > address && !(best && best->st_size);)
        for (uint32_t number = index->buckets[bucket].first; number; number = index->next[number - 1])
            best = better_of(table, best, &table->symbols[number - 1], address);
    return best;
}

bool symtab_find(struct symtab *table, uint64_t address, struct symbol *found)
{
    if (!table->index && ++table->scans > SCANS_BEFORE_INDEX)
        table->index = make_index(table);
    const Elf64_Sym *best = table->index ? search(table, address) : scan(table, address);
    if (!best)
        return false;
    *found = (struct symbol){string_at(table->strings, best->st_name), best->st_value,
                             best->st_value + best->st_size};
    return found->name[0];
}
