// conda-forge has libiberty but not its header. This declares the little of it that sonde uses.
#pragma once

#include <stddef.h>

enum { DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_NO_RECURSE_LIMIT = 1 << 18 };

// Both pass the readable name to `piece` in parts, and return zero if the symbol is not of their language.
int cplus_demangle_v3_callback(const char *symbol, int options,
                               void (*piece)(const char *text, size_t size, void *context), void *context);
int rust_demangle_callback(const char *symbol, int options,
                           void (*piece)(const char *text, size_t size, void *context), void *context);
