#pragma once

#include <stddef.h>

// How many characters must be added, dropped or replaced to make `name` of the first `length` of `typed`.
// Only the start of a very long `typed` counts.
size_t edit_distance(const char *typed, size_t length, const char *name);
