#include "symbols/debug_info.h"

#include "core/alloc.h"
#include "symbols/binary.h"
#include "symbols/functions.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

struct debug_info {
    Elf *elf, *shared_elf;
    bool is_started;
    Dwarf *shared;
    struct units units;
    struct functions functions;
};

// Older versions of libelf know only zlib.
static bool can_unpack(Elf_Scn *section)
{
    GElf_Chdr header;
    return !gelf_getchdr(section, &header) || header.ch_type == ELFCOMPRESS_ZLIB ||
           elf_compress(section, 0, 0) > 0;
}

struct debug_info *debug_info_new(Elf *elf, Elf *shared, uint64_t code_start)
{
    Elf_Scn *section = section_named(elf, ".debug_info");
    if (!section || !can_unpack(section))
        return NULL;
    struct debug_info *info = alloc_zeroed(1, sizeof *info);
    *info =
        (struct debug_info){elf, shared, .units = units_of(NULL, code_start), .functions = functions_new()};
    return info;
}

void debug_info_free(struct debug_info **info)
{
    struct debug_info *self = *info;
    if (!self)
        return;
    functions_free(&self->functions);
    units_free(&self->units);
    dwarf_end(self->units.dwarf);
    dwarf_end(self->shared);
    free(self);
    *info = NULL;
}

// libdw inflates every section that it knows at the start, so those that we never read are hidden from it.
static Dwarf *begin_dwarf(Elf *elf)
{
    static const char *const unread[] = {".debug_loc",     ".debug_loclists", ".debug_macro",
                                         ".debug_macinfo", ".debug_frame",    ".debug_pubnames"};
    for (size_t i = 0; elf && i < COUNT_OF(unread); i++) {
        Elf_Scn *section = section_named(elf, unread[i]);
        GElf_Shdr header = *section_header(section);
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
    return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

static bool start(struct debug_info *info)
{
    if (!info->is_started) {
        info->is_started = true;
        info->shared = begin_dwarf(info->shared_elf);
        info->units.dwarf = info->shared || !info->shared_elf ? begin_dwarf(info->elf) : NULL;
        if (info->units.dwarf && info->shared)
            dwarf_setalt(info->units.dwarf, info->shared);
    }
    return info->units.dwarf;
}

static void set_place(struct symbol_frame *frame, struct unit *unit, uint64_t file, uint64_t line)
{
    frame->file = line ? unit_path(unit, file) : NULL;
    frame->line = frame->file ? (uint32_t)line : 0;
}

// Returns where the code of that place ends, or 0.
static uint64_t set_innermost_place(struct symbol_frame *frame, struct unit *unit, uint64_t address)
{
    uint64_t end = 0;
    const struct line_row *row = lines_find(unit_lines(unit), address, &end);
    set_place(frame, unit, row ? row->file : 0, row ? row->line : 0);
    return end;
}

static void set_calling_place(struct symbol_frame *frame, struct unit *unit, Dwarf_Die *call)
{
    set_place(frame, unit, entry_number(call, DW_AT_call_file), entry_number(call, DW_AT_call_line));
}

// GCC does not say where an OpenMP body is defined, so the line of its first instruction stands in.
static void define_by_first_line(struct unit *unit, Dwarf_Die entry, struct description *function)
{
    Dwarf_Addr base, start, end;
    if (dwarf_ranges(&entry, 0, &base, &start, &end) <= 0)
        return;
    struct symbol_frame first;
    if (entries_step_inward(&unit->entries, start, &entry))
        set_calling_place(&first, unit, &entry);
    else
        set_innermost_place(&first, unit, start);
    function->file = first.file;
    function->line = first.line;
}

static struct symbol_frame frame_for(struct description function)
{
    return (struct symbol_frame){function.name, function.file, function.line, .language = function.language};
}

// Compilers split functions, and may inline a part into the rest again. GCC puts that call on the line of
// the function's name; Clang wraps each OpenMP body in another.
static bool is_same_function(const struct symbol_frame *caller, struct description callee)
{
    return caller->name && strcmp(caller->name, callee.name) == 0 &&
           (callee.is_outlined || (caller->line == callee.line && caller->function_line == callee.line));
}

// False if the last frame is not the innermost, and so already has its line.
static bool add_inlined_frames(struct debug_info *info, struct unit *unit, Dwarf_Die entry, uint64_t address,
                               struct symbol_location *location)
{
    while (entries_step_inward(&unit->entries, address, &entry)) {
        struct symbol_frame *caller = &location->frames[location->count - 1];
        set_calling_place(caller, unit, &entry);
        struct description callee = functions_describe(&info->functions, &info->units, entry);
        if (!callee.name || location->count == SYMBOL_MAX_FRAMES)
            return false;
        if (!is_same_function(caller, callee))
            location->frames[location->count++] = frame_for(callee);
    }
    return true;
}

static bool locate_in_unit(struct debug_info *info, struct unit *unit, uint64_t address,
                           struct symbol_location *location)
{
    Dwarf_Die entry;
    struct description function = {.language = unit->language};
    const struct range *code = entries_function_at(&unit->entries, address, &entry);
    if (code) {
        location->start = code->start;
        location->end = code->end;
        function = functions_describe(&info->functions, &info->units, entry);
        if (function.is_outlined && !function.line)
            define_by_first_line(unit, entry, &function);
    }
    location->compiler = unit->compiler;
    location->frames[0] = frame_for(function);
    if (!code || add_inlined_frames(info, unit, entry, address, location))
        location->line_end = set_innermost_place(&location->frames[location->count - 1], unit, address);
    return function.name && !function.is_vague;
}

bool debug_info_locate(struct debug_info *info, uint64_t address, struct symbol_location *location)
{
    struct unit *unit = start(info) ? units_at(&info->units, address) : NULL;
    if (!unit)
        return false;
    bool is_named = !unit_has_changed(unit) && locate_in_unit(info, unit, address, location);
    if (!unit_has_changed(unit))
        return is_named;
    *location = (struct symbol_location){.count = 1};
    return false;
}
