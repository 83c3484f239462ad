#include "base/cursor.h"

static void fail(struct cursor *in)
{
    in->at = in->end;
    in->failed = true;
}

const void *cursor_take(struct cursor *in, uint64_t size)
{
    if (size > cursor_remaining(in)) {
        fail(in);
        return NULL;
    }
    const uint8_t *bytes = in->at;
    if (size)
        in->at += size;
    return bytes;
}

uint64_t cursor_uint(struct cursor *in, unsigned size)
{
    const uint8_t *bytes = cursor_take(in, size);
    uint64_t value = 0;
    for (unsigned i = 0; bytes && i < size; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

static int64_t sign_extend(uint64_t value, unsigned bits)
{
    if (bits == 0 || bits >= 64)
        return (int64_t)value;
    uint64_t sign = 1ULL << (bits - 1);
    return (int64_t)((value ^ sign) - sign);
}

int64_t cursor_int(struct cursor *in, unsigned size)
{
    return sign_extend(cursor_uint(in, size), 8 * size);
}

uint64_t cursor_uleb(struct cursor *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    fail(in);
    return 0;
}

int64_t cursor_sleb(struct cursor *in)
{
    size_t before = cursor_offset(in);
    uint64_t value = cursor_uleb(in);
    return sign_extend(value, 7 * (unsigned)(cursor_offset(in) - before));
}

const char *cursor_string(struct cursor *in)
{
    const char *text = (const char *)in->at;
    while (in->at < in->end)
        if (*in->at++ == 0)
            return text;
    fail(in);
    return "";
}
