// Tells where a function ends from its source text, without parsing the language.
#pragma once

#include "profile/rows.h"

// `text` starts at the function's first line, and ends in a NUL. Returns how many lines the function
// has, or 0 if that cannot be told.
uint32_t function_line_count(const char *text, enum language language);
