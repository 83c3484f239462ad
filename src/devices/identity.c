#include "devices/identity.h"

#include "core/alloc.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct uuid_text uuid_from_bytes(const uint8_t bytes[16])
{
    struct uuid_text uuid;
    char *at = uuid.text;
    for (int i = 0; i < 16; i++)
        at += sprintf(at, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x", bytes[i]);
    return uuid;
}

const char *uuid_digits(const char *uuid)
{
    return strncmp(uuid, "GPU-", 4) == 0 || strncmp(uuid, "MIG-", 4) == 0 ? uuid + 4 : uuid;
}

// Its index; `count` if the entry names none, or several.
static size_t find_entry(const struct device *devices, size_t count, const char *entry)
{
    if (isdigit((unsigned char)*entry))
        return MIN(strtoul(entry, NULL, 10), count);
    size_t found = count, matches = 0;
    for (size_t i = 0; i < count && uuid_digits(entry) != entry; i++) {
        if (strncasecmp(devices[i].uuid, entry, strlen(entry)) == 0) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : count;
}

void devices_mark_visible(const struct device *devices, size_t count, const char *list, const char *order,
                          bool *is_visible)
{
    bool are_alike = true;
    for (size_t i = 0; i < count; i++) {
        are_alike &= strcmp(devices[i].name, devices[0].name) == 0;
        is_visible[i] = !list;
    }
    bool is_in_bus_order = are_alike || (order && strcmp(order, "PCI_BUS_ID") == 0);
    AUTO(text_free) char *copy = list ? text_copy(list) : NULL;
    for (char *rest = copy, *entry; (entry = strsep(&rest, ","));) {
        entry += strspn(entry, " ");
        size_t index = find_entry(devices, count, entry);
        if (index == count)
            return;
        is_visible[index] |= is_in_bus_order || !isdigit((unsigned char)*entry);
    }
}
