// The loop around a line, as its source shows it. This only ever confirms what samples or code suggest.
#pragma once

#include "analysis/analysis.h"

// The line that opens the innermost loop around a frame's line, within its function; or null. It ends in a
// newline or a NUL.
const char *loop_header_of(const struct analysis *analysis, const struct frame *frame);

// How the nearest OpenMP directive above a frame's line shares out work. On demand, each piece goes to the
// thread that is free.
enum sharing { SHARING_UNKNOWN, SHARING_NONE, SHARING_BEFOREHAND, SHARING_ON_DEMAND };
enum sharing work_sharing_of(const struct analysis *analysis, const struct frame *frame);

// Whether a line of Python hands a whole collection to a built-in such as sorted or `in`, and has no loop of
// its own.
bool line_calls_bulk_builtin(const char *line);

// Whether a line has a name with a "(" after it.
bool line_has_call(const char *line);

// Whether a line sets an element from an earlier one of the same array, as `a[i] = a[i - lag]` does.
bool line_reads_earlier_element(const char *line);

// Whether a loop counts by one over a whole dimension, and its counter picks one of the statement's rows.
bool loop_steps_through_rows(const char *header, const char *statement);

// Whether a line of Python or R assigns to a name that it also passes to a function: `all <- rbind(all,
// row)`.
bool line_rebuilds_variable(const char *line);

// Whether a frame's line is a stage of one of dplyr's pipes, in which the rows are grouped by rowwise().
bool stage_is_rowwise(const struct analysis *analysis, const struct frame *frame);
