#include "record/symbols/dwarf/debug_info.h"

#include "core/alloc.h"
#include "record/symbols/dwarf/dwarf_file.h"
#include "record/symbols/dwarf/functions.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

struct debug_info {
    bool is_started;
    struct dwarf_file own, shared;
    struct units units;
    struct functions functions;
};

struct debug_info *debug_info_new(const struct binary *file, const struct binary *shared)
{
    if (!section_named(file->elf, ".debug_info"))
        return NULL;
    struct debug_info *info = alloc_zeroed(1, sizeof *info);
    *info = (struct debug_info){.own.elf = file->elf,
                                .shared.elf = shared->elf,
                                .units = units_of(NULL, binary_code_start(file)),
                                .functions = functions_new()};
    return info;
}

void debug_info_free(struct debug_info **info)
{
    struct debug_info *self = *info;
    if (!self)
        return;
    functions_free(&self->functions);
    units_free(&self->units);
    dwarf_file_end(&self->own);
    dwarf_file_end(&self->shared);
    free(self);
    *info = NULL;
}

bool debug_info_mend(struct debug_info *info, const void *address)
{
    return dwarf_file_mend(&info->own, address) || dwarf_file_mend(&info->shared, address);
}

static bool start(struct debug_info *info)
{
    if (!info->is_started) {
        info->is_started = true;
        if (!info->shared.elf || dwarf_file_begin(&info->shared))
            info->units.dwarf = dwarf_file_begin(&info->own);
        if (info->units.dwarf && info->shared.dwarf)
            dwarf_setalt(info->units.dwarf, info->shared.dwarf);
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
    // Julia does not say where an inlined function is defined, and many of its methods share a name.
    for (struct symbol_frame *frame = location->frames; frame < location->frames + location->count; frame++)
        if (frame->language == LANGUAGE_JULIA && !frame->function_file)
            frame->function_file = frame->file;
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
