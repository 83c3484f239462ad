#include "job/regions/name.h"

#include <stdio.h>

enum { KEPT_BYTES = 200 };

struct name name_repair(const char *text, size_t size, char room[NAME_MAX_BYTES + 1])
{
    static const char none[] = "[no name]";
    if (!text || !size)
        return name_of(none, sizeof none - 1);
    if (size <= NAME_MAX_BYTES)
        return name_of(text, size);
    int kept = KEPT_BYTES;
    while (kept > KEPT_BYTES - 3 && (text[kept] & 0xc0) == 0x80) // the middle of a character
        kept--;
    int length =
        snprintf(room, NAME_MAX_BYTES + 1, "%.*s...%08x", kept, text, (unsigned)hash_bytes(text, size));
    return name_of(room, (size_t)length);
}
