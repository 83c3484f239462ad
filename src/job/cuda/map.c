#include "job/cuda/map.h"

#include "base/compiler.h"

#include <stdlib.h>

static void place(struct map *map, struct map_slot slot)
{
    uint32_t at = (uint32_t)slot.hash & map->mask;
    while (map->slots[at].value)
        at = (at + 1) & map->mask;
    map->slots[at] = slot;
    map->count++;
}

bool map_add(struct map *map, uint64_t hash, void *value)
{
    if (map->count >= map->mask / 2) {
        struct map larger = {.mask = MAX(2 * map->mask + 1, 63)};
        larger.slots = calloc(larger.mask + 1, sizeof *larger.slots);
        if (!larger.slots)
            return false;
        for (uint32_t at = 0; map->slots && at <= map->mask; at++)
            if (map->slots[at].value)
                place(&larger, map->slots[at]);
        free(map->slots);
        *map = larger;
    }
    place(map, (struct map_slot){hash, value});
    return true;
}
