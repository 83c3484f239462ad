// Puts a function of ours in the place of one that a library exports.
#pragma once

#include "job/probe/imports.h"

// Answers the function to use instead, or `original`. It may be asked about one function again.
typedef void *diverter(const char *name, void *original);

// Of the library's functions whose names begin with `prefix`. It changes the library's own table of symbols,
// from which dlsym and later bindings take them, and the bindings of the modules that need `file_stem`.
void divert(const struct link_map *library, const char *file_stem, const char *prefix, diverter *choose);
