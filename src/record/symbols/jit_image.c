#include "record/symbols/jit_image.h"

#include <elf.h>
#include <string.h>

struct image {
    char *bytes;
    size_t size;
    Elf64_Ehdr header;
};

// Null unless all the bytes are inside.
static char *part_of(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

// All zeros if there is none.
static Elf64_Shdr section_at(const struct image *image, uint32_t index)
{
    Elf64_Shdr section = {0};
    const char *table = part_of(image, image->header.e_shoff, image->header.e_shnum * sizeof section);
    if (table && index < image->header.e_shnum)
        memcpy(&section, table + index * sizeof section, sizeof section);
    return section;
}

// Null unless all the bytes are inside the section.
static char *inside(const struct image *image, const Elf64_Shdr *section, uint64_t offset, uint64_t size)
{
    char *contents = part_of(image, section->sh_offset, section->sh_size);
    return contents && offset <= section->sh_size && size <= section->sh_size - offset ? contents + offset
                                                                                       : NULL;
}

static void place_symbols(const struct image *image, const Elf64_Shdr *table)
{
    Elf64_Sym symbol;
    char *place;
    for (uint64_t at = 0; (place = inside(image, table, at, sizeof symbol)); at += sizeof symbol) {
        memcpy(&symbol, place, sizeof symbol);
        Elf64_Shdr section = section_at(image, symbol.st_shndx);
        symbol.st_value += section.sh_flags & SHF_ALLOC ? section.sh_addr : 0;
        memcpy(place, &symbol, sizeof symbol);
    }
}

// Debug information needs only absolute addresses and offsets. 0 for any other kind.
static size_t width_of(const struct image *image, uint32_t type)
{
    if (image->header.e_machine == EM_AARCH64)
        return type == R_AARCH64_ABS64 ? 8 : type == R_AARCH64_ABS32 ? 4 : 0;
    return type == R_X86_64_64 ? 8 : type == R_X86_64_32 ? 4 : 0;
}

static void relocate(const struct image *image, const Elf64_Shdr *table)
{
    Elf64_Shdr target = section_at(image, table->sh_info), symbols = section_at(image, table->sh_link);
    if (target.sh_flags & SHF_ALLOC)
        return;
    Elf64_Rela entry;
    Elf64_Sym symbol;
    const char *bytes;
    for (uint64_t at = 0; (bytes = inside(image, table, at, sizeof entry)); at += sizeof entry) {
        memcpy(&entry, bytes, sizeof entry);
        size_t width = width_of(image, ELF64_R_TYPE(entry.r_info));
        char *place = inside(image, &target, entry.r_offset, width);
        bytes = inside(image, &symbols, ELF64_R_SYM(entry.r_info) * sizeof symbol, sizeof symbol);
        if (!place || !bytes)
            continue;
        memcpy(&symbol, bytes, sizeof symbol);
        memcpy(place, &(uint64_t){symbol.st_value + (uint64_t)entry.r_addend}, width);
    }
}

// Sound tables do not overlap, so together they are no larger than the image.
static void for_each_table(const struct image *image, uint32_t type,
                           void (*apply)(const struct image *, const Elf64_Shdr *))
{
    uint64_t room = image->size;
    for (uint32_t i = 0; i < image->header.e_shnum; i++) {
        Elf64_Shdr table = section_at(image, i);
        if (table.sh_type == type && table.sh_size <= room) {
            room -= table.sh_size;
            apply(image, &table);
        }
    }
}

void jit_image_link(char *bytes, size_t size)
{
    struct image image = {bytes, size};
    if (size < sizeof image.header)
        return;
    memcpy(&image.header, bytes, sizeof image.header);
    if (image.header.e_type != ET_REL)
        return;
    for_each_table(&image, SHT_SYMTAB, place_symbols);
    for_each_table(&image, SHT_RELA, relocate);
}
