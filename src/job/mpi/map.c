#include "job/mpi/map.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

static bool grow(struct map *map, size_t entry_size)
{
    size_t capacity = map->entries ? 2 * (map->mask + 1) : FIRST_CAPACITY;
    struct map larger = {calloc(capacity, entry_size), capacity - 1, map->count};
    if (!larger.entries)
        return false;
    for (size_t i = 0; map->entries && i <= map->mask; i++) {
        const struct map_key *key = (const struct map_key *)(map->entries + i * entry_size);
        if (key->first)
            memcpy(map_slot(&larger, entry_size, key->first, key->second), key, entry_size);
    }
    free(map->entries);
    *map = larger;
    return true;
}

void *map_upsert(struct map *map, size_t entry_size, mpi_word first, mpi_word second)
{
    struct map_key *key = map_find(map, entry_size, first, second);
    if (key || (3 * map->count >= map->mask && !grow(map, entry_size)))
        return key;
    key = map_slot(map, entry_size, first, second);
    *key = (struct map_key){first, second};
    map->count++;
    return key;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
