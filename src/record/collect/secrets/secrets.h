// Profiles are copied around, so a command line is saved without what looks like a secret or a whole script.
#pragma once

#include "core/buffer.h"

// `arguments` are each followed by a NUL, but for a last one that was cut short. So are those put in `out`.
void secrets_mask_command(const char *arguments, size_t size, struct buffer *out);
