#include "record/symbols/unnamed.h"

#include "base/a64.h"
#include "core/match.h"

#include <dwarf.h>
#include <string.h>

static uint64_t table_field(const uint8_t *table, size_t entry, size_t field)
{
    int32_t value;
    memcpy(&value, table + (2 * entry + field) * sizeof value, sizeof value);
    return (uint64_t)(int64_t)value;
}

// The index gives the start, which shows how the FDE encodes addresses without a look at its CIE.
static uint64_t function_size(const struct binary *binary, uint64_t fde_address, uint64_t start)
{
    for (unsigned width = 4; width <= 8; width += 4) {
        uint64_t field_address = fde_address + 8;
        struct cursor in = binary_at(binary, field_address);
        uint64_t stored = (uint64_t)cursor_int(&in, width), size = cursor_uint(&in, width);
        bool is_half_of_field = width == 4 && (size == 0 || size == UINT32_MAX);
        if (!is_half_of_field && (stored + field_address == start || stored == start))
            return size;
    }
    return 0;
}

bool unnamed_function(const struct binary *binary, uint64_t address, struct symbol *found)
{
    // The one layout of .eh_frame_hdr that linkers write.
    static const uint8_t layout[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                     DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const Elf64_Phdr *segment = binary_segment(binary, PT_GNU_EH_FRAME);
    if (!segment)
        return false;
    uint64_t base = segment->p_vaddr;
    struct cursor in = binary_at(binary, base);
    const void *header = cursor_take(&in, 8);
    size_t low = 0, high = cursor_uint(&in, 4);
    const uint8_t *table = cursor_take(&in, high * 8);
    if (in.failed || memcmp(header, layout, sizeof layout) != 0)
        return false;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (base + table_field(table, middle, 0) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    uint64_t start = base + table_field(table, low - 1, 0);
    *found = (struct symbol){NULL, start,
                             start + function_size(binary, base + table_field(table, low - 1, 1), start)};
    return address < found->end;
}

// Each finds the stub that holds `address`, and returns the GOT slot that it jumps through, or 0.
static uint64_t x86_64_stub(const struct binary *binary, const Elf64_Shdr *section, uint64_t address,
                            struct symbol *stub)
{
    uint64_t size = section->sh_entsize == 8 ? 8 : 16, start = address - (address - section->sh_addr) % size;
    *stub = (struct symbol){NULL, start, start + size};
    static const char *const jumps[] = {"\xff\x25", "\xf2\xff\x25", "\xf3\x0f\x1e\xfa\xff\x25",
                                        "\xf3\x0f\x1e\xfa\xf2\xff\x25"};
    for (size_t i = 0; i < COUNT_OF(jumps); i++) {
        struct cursor in = binary_at(binary, start);
        const void *code = cursor_take(&in, strlen(jumps[i]));
        uint64_t distance = (uint64_t)cursor_int(&in, 4);
        if (!in.failed && memcmp(code, jumps[i], strlen(jumps[i])) == 0)
            return start + cursor_offset(&in) + distance;
    }
    return 0;
}

// After a header, each takes 16 bytes, or 24 if it has a bti or checks a signature.
static uint64_t aarch64_stub(const struct binary *binary, const Elf64_Shdr *section, uint64_t address,
                             struct symbol *stub)
{
    enum { HEADER_BYTES = 32 };
    uint64_t first = section->sh_addr + HEADER_BYTES;
    *stub = (struct symbol){NULL, section->sh_addr, first};
    if (address < first)
        return 0;
    struct cursor in = binary_at(binary, first + 3ULL * A64_BYTES);
    uint64_t size = cursor_uint(&in, A64_BYTES) == 0xd61f0220 ? 16 : 24; // br x17
    uint64_t start = address - (address - first) % size;
    *stub = (struct symbol){NULL, start, start + size};
    in = binary_at(binary, start);
    uint32_t word = (uint32_t)cursor_uint(&in, A64_BYTES);
    if (a64_is_hint(word))
        word = (uint32_t)cursor_uint(&in, A64_BYTES);
    uint64_t at = start + cursor_offset(&in) - A64_BYTES;
    return a64_stub_slot(word, (uint32_t)cursor_uint(&in, A64_BYTES), at);
}

static size_t slot_symbol(Elf_Scn *relocations, uint64_t slot)
{
    struct cursor in =
        section_header(relocations)->sh_type == SHT_RELA ? section_bytes(relocations) : (struct cursor){0};
    for (const Elf64_Rela *entry; (entry = cursor_take(&in, sizeof *entry));)
        if (entry->r_offset == slot)
            return ELF64_R_SYM(entry->r_info);
    return 0;
}

bool unnamed_stub(const struct binary *binary, const struct symtab *dynamic, uint64_t address,
                  struct symbol *found)
{
    unsigned machine = elf64_getehdr(binary->elf)->e_machine;
    if (machine != EM_X86_64 && machine != EM_AARCH64)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        const Elf64_Shdr *header = section_header(section);
        const char *name =
            address - header->sh_addr < header->sh_size ? section_name(binary->elf, section) : "";
        if (!starts_with(name, ".plt"))
            continue;
        uint64_t slot = (machine == EM_X86_64 ? x86_64_stub : aarch64_stub)(binary, header, address, found);
        Elf_Scn *relocations =
            section_named(binary->elf, strcmp(name, ".plt.got") ? ".rela.plt" : ".rela.dyn");
        found->name = symtab_name(dynamic, slot_symbol(relocations, slot));
        return true;
    }
    return false;
}
