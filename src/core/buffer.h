// Growing bytes. After any append, a NUL follows them, so that `bytes` is also a C string.
#pragma once

#include "base/compiler.h"

#include <stddef.h>
#include <stdint.h>

struct buffer {
    char *bytes;
    size_t size, capacity;
};

// Adds `size` bytes for the caller to fill.
__attribute__((returns_nonnull)) char *buffer_extend(struct buffer *buffer, size_t size);

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_text(struct buffer *buffer, const char *text);
PRINTF(2) void buffer_format(struct buffer *buffer, const char *format, ...);
void buffer_uleb(struct buffer *buffer, uint64_t value);
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);
