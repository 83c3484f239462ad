// Profiles are copied around, so command lines and source are saved without what looks like a secret. Each
// argument and each line is also cut short if it is long.
#pragma once

#include "core/buffer.h"

// `arguments` are each followed by a NUL, but for a last one that was cut short. So are those put in `out`.
void secrets_mask_command(const char *arguments, size_t size, struct buffer *out);

// Appends a line of source, without its line end. It and the one before it, which may be null, each end at a
// line feed or a NUL.
void secrets_mask_line(const char *line, const char *line_before, struct buffer *out);
