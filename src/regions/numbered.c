#include "regions/library.h"
#include "regions/name.h"

#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>

typedef void boundary(const char *name, size_t size);

enum { NUMBER_BYTES = sizeof " -9223372036854775808" };

static void with_long_name(boundary *pass, const char *name, long number)
{
    KEEP_ERRNO;
    char *text;
    int size = asprintf(&text, "%s %ld", name, number);
    pass(size < 0 ? NULL : text, (size_t)size);
    if (size >= 0)
        free(text);
}

// printf would cost more than all the rest of a boundary.
static void with_number(boundary *pass, const char *name, long number)
{
    size_t size = name ? strlen(name) : 0;
    if (UNLIKELY(size > NAME_MAX_BYTES)) {
        with_long_name(pass, name, number);
        return;
    }
    char room[NAME_MAX_BYTES + NUMBER_BYTES], *start = room + sizeof room;
    unsigned long magnitude = number < 0 ? -(unsigned long)number : (unsigned long)number;
    do
        *--start = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (number < 0)
        *--start = '-';
    if (size) {
        *--start = ' ';
        start = memcpy(start - size, name, size);
    }
    pass(start, (size_t)(room + sizeof room - start));
}

void sonde_begin_numbered(const char *name, long number)
{
    if (library.is_on)
        with_number(sonde_begin_sized, name, number);
}

void sonde_end_numbered(const char *name, long number)
{
    if (library.is_on)
        with_number(sonde_end_sized, name, number);
}
