#include "record/symbols/dwarf/dwarf_file.h"

#include "record/symbols/binary.h"

#include <gelf.h>
#include <string.h>

static void hide(Elf_Scn *section)
{
    GElf_Shdr header = *section_header(section);
    header.sh_type = SHT_NOBITS;
    gelf_update_shdr(section, &header);
}

// libdw would unpack a section whole, and before elfutils 0.189 only from zlib.
static bool replace_contents(struct dwarf_file *file, Elf_Scn *section)
{
    GElf_Shdr header = *section_header(section);
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
    Elf_Data *raw = elf_rawdata(section, NULL), *converted = elf_getdata(section, NULL);
    if (!raw || !converted || !raw->d_buf)
        return false;
    struct cursor in = cursor_over(raw->d_buf, raw->d_size);
    const void *start = cursor_take(&in, sizeof(Elf64_Chdr));
    Elf64_Chdr packing = {0};
    if (start)
        memcpy(&packing, start, sizeof packing);
    struct inflated inflated;
    if (!inflated_open(packing.ch_type, in, packing.ch_size, &inflated))
        return false;
    VEC_PUSH(&file->sections, inflated);
    // Versions of libdw differ in which of the two they ask for.
    raw->d_buf = converted->d_buf = inflated.bytes;
    raw->d_size = converted->d_size = inflated.size;
    return true;
}

Dwarf *dwarf_file_begin(struct dwarf_file *file)
{
    static const char *const unread[] = {".debug_loc",     ".debug_loclists", ".debug_macro",
                                         ".debug_macinfo", ".debug_frame",    ".debug_pubnames"};
    for (size_t i = 0; i < COUNT_OF(unread); i++)
        hide(section_named(file->elf, unread[i]));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = section_header(section);
        bool is_packed = header->sh_flags & SHF_COMPRESSED && header->sh_type == SHT_PROGBITS;
        if (is_packed && !replace_contents(file, section))
            hide(section);
    }
    return file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

void dwarf_file_end(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    VEC_EACH (section, &file->sections)
        inflated_close(section);
    vec_free(&file->sections);
}

bool dwarf_file_mend(struct dwarf_file *file, const void *address)
{
    VEC_EACH (section, &file->sections)
        if (inflated_mend(section, address))
            return true;
    return false;
}
