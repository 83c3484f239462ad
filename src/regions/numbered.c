#include "regions/lane.h"
#include "regions/library.h"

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

// printf would cost more than all the rest of a boundary. Returns the whole name's size, or 0 if that is
// long.
static inline size_t with_number(boundary *pass, const char *name, size_t size, long number)
{
    if (UNLIKELY(size > NAME_MAX_BYTES)) {
        with_long_name(pass, name, number);
        return 0;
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
    return (size_t)(room + sizeof room - start);
}

void sonde_begin_numbered(const char *name, long number)
{
    if (!library.is_on)
        return;
    size_t size = name ? strlen(name) : 0, whole_size = with_number(sonde_begin_sized, name, size, number);
    struct node *node = this_lane && !this_lane->uncounted_calls ? this_lane->top->node : NULL;
    if (UNLIKELY(node && !node->stem.size && size && node->name.size == whole_size &&
                 !node->takes_any_name)) {
        node->stem = name_of(node->text, size);
        node->number = number;
    }
}

void sonde_end_numbered(const char *name, long number)
{
    if (!library.is_on)
        return;
    const struct lane *lane = this_lane;
    size_t size = name ? strlen(name) : 0;
    if (LIKELY(lane && size && !lane->uncounted_calls && lane->top->node->number == number)) {
        struct name stem = name_of(name, size);
        if (LIKELY(name_equals(&stem, &lane->top->node->stem))) {
            sonde_leave((size_t)(lane->top - lane->calls));
            return;
        }
    }
    with_number(sonde_end_sized, name, size, number);
}
