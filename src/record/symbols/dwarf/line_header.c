#include "record/symbols/dwarf/line_header.h"

#include "record/symbols/binary.h"
#include "record/symbols/source/source_path.h"

#include <dwarf.h>
#include <stdlib.h>

struct reader {
    struct cursor in, strings, line_strings;
    unsigned offset_size;
};

static struct cursor take_cursor(struct cursor *in, uint64_t size)
{
    const void *bytes = cursor_take(in, size);
    return cursor_over(bytes, bytes ? size : 0);
}

struct cursor take_dwarf_unit(struct cursor *in, unsigned *offset_size)
{
    uint64_t size = cursor_uint(in, 4);
    *offset_size = size == UINT32_MAX ? 8 : 4;
    return take_cursor(in, size == UINT32_MAX ? cursor_uint(in, 8) : size);
}

// Sets either `text` or `number`.
static void read_form(struct reader *reader, uint64_t form, const char **text, uint64_t *number)
{
    struct cursor *in = &reader->in;
    switch (form) {
    case DW_FORM_string:
        *text = cursor_string(in);
        break;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        *text = string_at(form == DW_FORM_strp ? reader->strings : reader->line_strings,
                          cursor_uint(in, reader->offset_size));
        break;
    case DW_FORM_udata:
        *number = cursor_uleb(in);
        break;
    case DW_FORM_data1:
    case DW_FORM_data2:
        *number = cursor_uint(in, form == DW_FORM_data1 ? 1 : 2);
        break;
    case DW_FORM_data4:
    case DW_FORM_data8:
        *number = cursor_uint(in, form == DW_FORM_data4 ? 4 : 8);
        break;
    case DW_FORM_data16:
    case DW_FORM_block:
        cursor_take(in, form == DW_FORM_data16 ? 16 : cursor_uleb(in));
        break;
    default:
        in->failed = true;
    }
}

// Version 5 describes folders and files alike: a list of fields, and then the entries.
static void read_entries(struct reader *reader, bool are_files, struct line_header *header)
{
    struct cursor *in = &reader->in;
    uint64_t field_count = cursor_uint(in, 1);
    struct cursor all_fields = *in;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_uleb(in);
    for (uint64_t count = cursor_uleb(in); count > 0 && field_count && !in->failed; count--) {
        struct line_file entry = {""}, other;
        struct cursor fields = all_fields;
        for (uint64_t i = 0; i < field_count; i++) {
            uint64_t kind = cursor_uleb(&fields);
            read_form(reader, cursor_uleb(&fields), kind == DW_LNCT_path ? &entry.name : &other.name,
                      kind == DW_LNCT_directory_index ? &entry.folder : &other.folder);
        }
        if (are_files)
            VEC_PUSH(&header->files, entry);
        else
            VEC_PUSH(&header->folders, entry.name);
    }
}

// Before version 5, both lists count from 1.
static void read_old_entries(struct cursor *in, const char *build_folder, struct line_header *header)
{
    VEC_PUSH(&header->folders, build_folder);
    for (const char *folder; *(folder = cursor_string(in));)
        VEC_PUSH(&header->folders, folder);
    VEC_PUSH(&header->files, (struct line_file){""});
    for (const char *name; *(name = cursor_string(in));) {
        VEC_PUSH(&header->files, (struct line_file){name, cursor_uleb(in)});
        cursor_uleb(in); // its time
        cursor_uleb(in); // its size
    }
}

void line_header_read(Elf *elf, uint64_t offset, const char *build_folder, struct line_header *header)
{
    struct reader reader = {.strings = section_bytes(section_named(elf, ".debug_str")),
                            .line_strings = section_bytes(section_named(elf, ".debug_line_str"))};
    struct cursor section = section_bytes(section_named(elf, ".debug_line")), *in = &reader.in;
    cursor_take(&section, offset);
    struct cursor unit = take_dwarf_unit(&section, &reader.offset_size);
    uint64_t version = cursor_uint(&unit, 2);
    cursor_take(&unit, version >= 5 ? 2 : 0); // the sizes of an address and a segment
    *in = take_cursor(&unit, cursor_uint(&unit, reader.offset_size));

    *header = (struct line_header){.program = unit, .instruction_size = (uint8_t)cursor_uint(in, 1)};
    cursor_take(in, version >= 4 ? 2 : 1); // operations in an instruction, and whether rows are statements
    header->line_base = (int8_t)cursor_int(in, 1);
    header->line_range = (uint8_t)cursor_uint(in, 1);
    header->opcode_base = (uint8_t)cursor_uint(in, 1);
    header->operand_counts = cursor_take(in, header->opcode_base - 1U);
    if (version >= 5) {
        read_entries(&reader, false, header);
        read_entries(&reader, true, header);
    } else {
        read_old_entries(in, build_folder, header);
    }
    if (section.failed || in->failed || version < 2 || version > 5 || !header->line_range)
        line_header_free(header);
}

void line_header_free(struct line_header *header)
{
    VEC_EACH (file, &header->files)
        free(file->path);
    vec_free(&header->files);
    vec_free(&header->folders);
    *header = (struct line_header){0};
}

const char *line_header_path(struct line_header *header, uint64_t file)
{
    struct line_file *entry = file < header->files.count ? &header->files.items[file] : NULL;
    if (!entry || !entry->name[0] || entry->folder >= header->folders.count)
        return NULL;
    if (!entry->path)
        entry->path = source_path_join(
            header->folders.items[0], entry->folder ? header->folders.items[entry->folder] : "", entry->name);
    return entry->path;
}
