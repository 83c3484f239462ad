// A bounded reader for bytes that we did not write. A read past the end yields zero and sets `failed`,
// which stays set, so a caller may read several fields and check once.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *start, *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    const uint8_t *start = bytes;
    return (struct cursor){start, start, size ? start + size : start, false};
}

static inline size_t cursor_remaining(const struct cursor *in)
{
    return (size_t)(in->end - in->at);
}

static inline size_t cursor_offset(const struct cursor *in)
{
    return (size_t)(in->at - in->start);
}

// The next `size` bytes, or null if there are fewer.
const void *cursor_take(struct cursor *in, uint64_t size);

// A little-endian integer of 1 to 8 bytes.
uint64_t cursor_uint(struct cursor *in, unsigned size);
int64_t cursor_int(struct cursor *in, unsigned size);

uint64_t cursor_uleb(struct cursor *in);
int64_t cursor_sleb(struct cursor *in);

// A string that ends in NUL; "" if it does not.
const char *cursor_string(struct cursor *in);
