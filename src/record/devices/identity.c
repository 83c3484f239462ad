#include "record/devices/identity.h"

#include "core/alloc.h"
#include "core/match.h"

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
    return starts_with(uuid, "GPU-") || starts_with(uuid, "MIG-") ? uuid + 4 : uuid;
}

static bool is_number(const char *entry)
{
    return isdigit((unsigned char)entry[*entry == '+' || *entry == '-']);
}

// Its index; `count` if the entry names none, or several.
static size_t find_entry(const struct device *devices, size_t count, const char *entry)
{
    if (is_number(entry))
        return MIN(strtoul(entry, NULL, 10), count);
    size_t found = count, matches = 0;
    for (size_t i = 0; i < count && uuid_digits(entry) != entry && *uuid_digits(entry); i++) {
        if (strncasecmp(devices[i].uuid, entry, strlen(entry)) == 0) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : count;
}

// CUDA puts different models in order of speed. Which of MIG's instances it numbers depends on the driver.
static bool is_numbered_alike(const struct device *devices, size_t count, const char *order)
{
    bool are_alike = true;
    for (size_t i = 0; i < count; i++) {
        if (starts_with(devices[i].uuid, "MIG-"))
            return false;
        are_alike &= strcmp(devices[i].name, devices[0].name) == 0;
    }
    return are_alike || (order && strcmp(order, "PCI_BUS_ID") == 0);
}

void devices_mark_visible(const struct device *devices, size_t count, const char *list, const char *order,
                          bool *is_visible)
{
    memset(is_visible, !list, count);
    bool knows_numbers = is_numbered_alike(devices, count, order);
    AUTO(text_free) char *copy = list ? text_copy(list) : NULL;
    for (char *rest = copy, *entry; (entry = strsep(&rest, ","));) {
        entry += strspn(entry, " ");
        size_t index = find_entry(devices, count, entry);
        if (index == count)
            return;
        is_visible[index] |= knows_numbers || !is_number(entry);
    }
}
