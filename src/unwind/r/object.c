#include "unwind/r/object.h"

#include <string.h>

enum { MOST_NAMED_ITEMS = 32, LONGEST_KNOWN_NAME_BYTES = 32 };

enum r_type r_watch(struct script_walk *walk, uint64_t address, struct r_object *object)
{
    return script_read(walk, address, object, sizeof *object) ? r_type_of(object) : R_UNREADABLE;
}

enum r_type r_read(struct script_walk *walk, uint64_t address, struct r_object *object)
{
    return address && memory_read(walk->memory, address, object, sizeof *object) ? r_type_of(object)
                                                                                 : R_UNREADABLE;
}

uint64_t r_item(struct script_walk *walk, uint64_t list, uint32_t index)
{
    for (struct r_object cell; r_is_list(r_read(walk, list, &cell)); list = cell.cell.rest)
        if (index-- == 0)
            return cell.cell.item;
    return 0;
}

uint64_t r_named_item(struct script_walk *walk, uint64_t list, const char *name)
{
    struct r_object cell;
    for (int i = 0; i < MOST_NAMED_ITEMS && r_read(walk, list, &cell) == R_PAIRLIST;
         i++, list = cell.cell.rest)
        if (r_text_is(walk, cell.cell.name, name))
            return cell.cell.item;
    return 0;
}

uint64_t r_attribute(struct script_walk *walk, uint64_t address, const char *name)
{
    struct r_object object;
    return r_read(walk, address, &object) == R_UNREADABLE ? 0 : r_named_item(walk, object.attributes, name);
}

size_t r_text(struct script_walk *walk, uint64_t address, char *text, size_t capacity)
{
    struct r_object object;
    enum r_type type = r_read(walk, address, &object);
    text[0] = 0;
    if (type != R_SYMBOL && (type != R_STRINGS || !object.vector.length))
        return 0;
    address = type == R_SYMBOL ? object.symbol.characters : object.vector.first;
    if (r_read(walk, address, &object) != R_CHARACTERS)
        return 0;
    size_t size = MIN(object.vector.length, capacity - 1);
    bool is_read = memory_read(walk->memory, address + R_VECTOR_HEADER_BYTES, text, size);
    text[is_read ? size : 0] = 0;
    return is_read ? object.vector.length : 0;
}

bool r_text_is(struct script_walk *walk, uint64_t address, const char *expected)
{
    char text[LONGEST_KNOWN_NAME_BYTES];
    size_t size = r_text(walk, address, text, sizeof text);
    return size == strlen(expected) && memcmp(text, expected, size) == 0;
}
