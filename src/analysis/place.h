// The cells that say where in the program something happened.
#pragma once

#include "analysis/analysis.h"

struct table source_lines_index(const struct profile *profile);

// Never null.
const char *function_name(const struct profile *profile, uint32_t function);

// The frame at the tip of a stack.
static inline const struct frame *stack_tip(const struct profile *profile, uint32_t stack)
{
    return profile_frame(profile, profile_stack(profile, stack)->frame);
}

static inline union cell cell_function(const struct profile *profile, uint32_t function)
{
    return cell_text(function_name(profile, function));
}

static inline union cell cell_file(const struct profile *profile, uint32_t file)
{
    return cell_string(profile, profile_file(profile, file)->path);
}

static inline union cell cell_module(const struct profile *profile, uint32_t module)
{
    return cell_string(profile, profile_module(profile, module)->path);
}

// The text of a frame's line, which ends in a newline or a NUL; null if the profile lacks it.
const char *source_line_text(const struct analysis *analysis, const struct frame *frame);

// The text of a frame's line without its indentation, if the profile has it.
union cell cell_source(const struct analysis *analysis, struct sheet *sheet, const struct frame *frame);

// Whether a frame's source is newer than its binary.
static inline union cell cell_is_stale(const struct profile *profile, const struct frame *frame)
{
    return cell_number((profile_file(profile, frame->file)->flags & FILE_NEWER) != 0);
}

// The member `place` of a typed row.
struct place {
    const char *function, *file;
    double line;
    const char *source;
    double stale;
    const char *state, *call; // only a site has these
};

struct place place_of_frame(const struct analysis *analysis, struct sheet *sheet, const struct frame *frame);

#define PLACE_COLUMN(row, member, ...)                        \
    {                                                         \
#member, __VA_ARGS__, .cell = CELL(row, place.member) \
    }
#define LINE_COLUMNS(row, title) \
    PLACE_COLUMN(row, file, FIELD_PLACE, title), PLACE_COLUMN(row, line, FIELD_INTEGER)
#define SOURCE_COLUMNS(row) \
    PLACE_COLUMN(row, source, FIELD_TEXT), PLACE_COLUMN(row, stale, FIELD_FLAG, .marks_stale = true)
#define PLACE_COLUMNS(row) \
    PLACE_COLUMN(row, function, FIELD_FUNCTION), LINE_COLUMNS(row, "your line"), SOURCE_COLUMNS(row)
