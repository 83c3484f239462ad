// Which source files are the user's own: those that they can be expected to edit.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// With `directories` (absolute, each followed by a NUL, `size` bytes in all), the files under them.
// Without, every file with an absolute path outside the system's and the package managers' folders.
bool path_is_own(const char *path, const char *directories, size_t size);
