#include "job/probe/map.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

static bool grow(const struct map_memory *memory, struct map *map, size_t entry_size)
{
    size_t old_capacity = map->entries ? map->mask + 1 : 0, capacity = MAX(2 * old_capacity, FIRST_CAPACITY);
    struct map larger = {memory->take(capacity * entry_size), capacity - 1, map->count};
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < old_capacity; i++) {
        const struct map_key *key = (const struct map_key *)(map->entries + i * entry_size);
        if (key->first)
            memcpy(map_slot(&larger, entry_size, key->first, key->second), key, entry_size);
    }
    if (map->entries)
        memory->give_back(map->entries, old_capacity * entry_size);
    *map = larger;
    return true;
}

void *map_upsert_in(const struct map_memory *memory, struct map *map, size_t entry_size, struct map_key key)
{
    struct map_key *entry = map_find(map, entry_size, key.first, key.second);
    if (entry || (3 * map->count >= map->mask && !grow(memory, map, entry_size)))
        return entry;
    entry = map_slot(map, entry_size, key.first, key.second);
    *entry = key;
    map->count++;
    return entry;
}

static void *take_from_heap(size_t bytes)
{
    return calloc(1, bytes);
}

static void give_to_heap(void *memory, size_t bytes)
{
    (void)bytes;
    free(memory);
}

void *map_upsert(struct map *map, size_t entry_size, uint64_t first, uint64_t second)
{
    static const struct map_memory heap = {take_from_heap, give_to_heap};
    return map_find(map, entry_size, first, second)
               ?: map_upsert_in(&heap, map, entry_size, (struct map_key){first, second});
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
