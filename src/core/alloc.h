// Heap memory outside the job. These never return null: out of memory, sonde ends with status 125.
#pragma once

#include "base/compiler.h"

#include <stdarg.h>
#include <stddef.h>

__attribute__((returns_nonnull)) void *alloc_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *alloc_resize(void *memory, size_t count, size_t size);

// For AUTO on any pointer from the heap. It leaves the pointer null.
void alloc_free(void *address_of_pointer);

char *text_copy(const char *text);
PRINTF(1) char *text_format(const char *format, ...);
char *text_vformat(const char *format, va_list arguments);
void text_free(char **text);
