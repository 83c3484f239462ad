// From a hash to a pointer. Equal hashes are taken for equal keys: with 64 bits, no job has enough to
// collide.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// All zeros are an empty one.
struct map {
    struct map_slot {
        uint64_t hash;
        void *value;
    } * slots;
    uint32_t count, mask;
};

// Null if it is not there.
static inline void *map_find(const struct map *map, uint64_t hash)
{
    if (!map->slots)
        return 0;
    uint32_t at = (uint32_t)hash & map->mask;
    while (map->slots[at].value && map->slots[at].hash != hash)
        at = (at + 1) & map->mask;
    return map->slots[at].value;
}

// The hash must be new, and the value not null. False if there is no memory.
bool map_add(struct map *map, uint64_t hash, void *value);
