#include "record/symbols/dwarf/units.h"

#include "base/hash.h"
#include "core/alloc.h"
#include "record/symbols/binary.h"
#include "record/symbols/dwarf/entries.h"

#include <dwarf.h>
#include <stdlib.h>

struct unit_row {
    Dwarf_CU *handle;
    struct unit *unit;
};

struct units units_of(Dwarf *dwarf, uint64_t code_start)
{
    return (struct units){
        .dwarf = dwarf,
        .code_start = code_start,
        .listed = SET_OF(Dwarf_Off),
        .by_handle = TABLE_OF(struct unit_row, unit),
    };
}

void units_free(struct units *units)
{
    TABLE_EACH (struct unit_row, row, &units->by_handle) {
        entries_free(&row->unit->entries);
        lines_free(&row->unit->lines);
        line_header_free(&row->unit->header);
        free(row->unit->compiler);
        free(row->unit);
    }
    table_free(&units->by_handle);
    table_free(&units->listed);
    ranges_free(&units->ranges);
}

// dwarf_getaranges would sort them all, and gives up on the whole section at one odd set.
static void add_listed_units(struct units *units)
{
    struct cursor section = section_bytes(section_named(dwarf_getelf(units->dwarf), ".debug_aranges"));
    while (cursor_remaining(&section) && !section.failed) {
        unsigned offset_size;
        struct cursor set = take_dwarf_unit(&section, &offset_size);
        uint64_t version = cursor_uint(&set, 2);
        Dwarf_Off offset = cursor_uint(&set, offset_size);
        if (version != 2 || cursor_uint(&set, 2) != sizeof(uint64_t))
            continue;
        // Pairs are aligned to their size, counting from the set's length.
        cursor_take(&set, offset_size == 4 ? 4 : 8);
        table_upsert(&units->listed, &offset, NULL);
        while (cursor_remaining(&set) && !set.failed) {
            uint64_t start = cursor_uint(&set, 8), size = cursor_uint(&set, 8);
            if (start >= units->code_start)
                ranges_add(&units->ranges, start, start + size, offset);
        }
    }
}

// Clang lists none of its units.
static void add_unlisted_units(struct units *units)
{
    size_t header_size;
    Dwarf_Die root;
    for (Dwarf_Off offset = 0, next;
         dwarf_nextcu(units->dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0; offset = next)
        if (!table_find(&units->listed, &offset) && dwarf_offdie(units->dwarf, offset + header_size, &root))
            entry_add_ranges(&root, units->code_start, offset, &units->ranges);
}

static enum language language_of(uint64_t code)
{
    // Those in hex are newer than some versions of dwarf.h.
    static const struct {
        enum language language;
        uint16_t codes[8];
    } families[] = {
        {LANGUAGE_C, {DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11, 0x2c, 0x3e}},
        {LANGUAGE_CXX,
         {DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_03, DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14, 0x2a,
          0x2b, 0x30, 0x3a}},
        {LANGUAGE_FORTRAN,
         {DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95, DW_LANG_Fortran03, DW_LANG_Fortran08, 0x2d,
          0x3f}},
        {LANGUAGE_JULIA, {0x1f}},
    };
    if (!code)
        return LANGUAGE_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (size_t j = 0; j < COUNT_OF(families[i].codes); j++)
            if (families[i].codes[j] == code)
                return families[i].language;
    return LANGUAGE_OTHER;
}

// libdw maps .dwo files itself, so we have no descriptor to ask. But a split unit's id, which is a hash of
// its contents, is in its header or its first entry.
static uint64_t fingerprint(struct unit *unit)
{
    enum { ROOT_BYTES = 24 };
    if (unit->root.cu == unit->skeleton.cu)
        return 0;
    size_t header_size = dwarf_cuoffset(&unit->root);
    return hash_bytes((const char *)unit->root.addr - header_size, header_size + ROOT_BYTES);
}

bool unit_has_changed(struct unit *unit)
{
    return fingerprint(unit) != unit->fingerprint;
}

static struct unit *unit_for(struct units *units, Dwarf_CU *handle, const Dwarf_Die *skeleton)
{
    struct unit_row *row = table_upsert(&units->by_handle, (const void *)&handle, NULL);
    if (row->unit)
        return row->unit;
    struct unit *unit = row->unit = alloc_zeroed(1, sizeof *unit);
    dwarf_cu_die(handle, &unit->root, NULL, NULL, NULL, NULL, NULL, NULL);
    unit->skeleton = skeleton ? *skeleton : unit->root;
    unit->fingerprint = fingerprint(unit);
    unit->code_start = units->code_start;
    unit->entries = entries_of(unit->root, units->code_start);
    unit->language = language_of(entry_number(&unit->root, DW_AT_language));
    const char *compiler = entry_string(&unit->root, DW_AT_producer);
    unit->compiler = compiler ? text_copy(compiler) : NULL;
    return unit;
}

struct unit *units_holding(struct units *units, Dwarf_CU *handle)
{
    return unit_for(units, handle, NULL);
}

struct unit *units_at(struct units *units, uint64_t address)
{
    if (!units->has_listed)
        add_listed_units(units);
    units->has_listed = true;
    const struct range *range = ranges_find(&units->ranges, address);
    if (!range && !units->has_unlisted) {
        units->has_unlisted = true;
        add_unlisted_units(units);
        range = ranges_find(&units->ranges, address);
    }
    // libdw goes through the headers before this one. Reading this one first would unpack their blocks twice.
    Dwarf_Die header, root, split;
    uint8_t type;
    if (!range || !dwarf_offdie(units->dwarf, range->value, &header) ||
        dwarf_cu_info(header.cu, NULL, &type, &root, &split, NULL, NULL, NULL) != 0)
        return NULL;
    return unit_for(units, type == DW_UT_skeleton && split.cu ? split.cu : root.cu, &root);
}

static struct line_header *header_of(struct unit *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!unit->has_header &&
        dwarf_formudata(dwarf_attr(&unit->skeleton, DW_AT_stmt_list, &attribute), &offset) == 0) {
        const char *folder = entry_string(&unit->skeleton, DW_AT_comp_dir);
        Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->skeleton.cu));
        line_header_read(elf, offset, folder ? folder : "", &unit->header);
    }
    unit->has_header = true;
    return &unit->header;
}

const char *unit_path(struct unit *unit, uint64_t file)
{
    return line_header_path(header_of(unit), file);
}

struct lines *unit_lines(struct unit *unit)
{
    if (!unit->has_lines)
        lines_read(header_of(unit), unit->code_start, &unit->lines);
    unit->has_lines = true;
    return &unit->lines;
}
