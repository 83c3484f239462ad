// A hash table from two words to a few more. Nothing is ever removed. One thread at a time may use it.
#pragma once

#include "base/compiler.h"

#include <stddef.h>
#include <stdint.h>

struct map_key {
    uint64_t first, second; // the first is never 0
};

// Entries begin with their key. All zeros are an empty map.
struct map {
    char *entries;
    size_t mask, count;
};

// The key's entry, or the empty one where it would go. The top bits of `second` hardly move it.
static inline void *map_slot(const struct map *map, size_t entry_size, uint64_t first, uint64_t second)
{
    for (size_t i = (first + (second << 20)) * 0x9e3779b97f4a7c15 >> 40;; i++) {
        struct map_key *key = (struct map_key *)(map->entries + (i & map->mask) * entry_size);
        if (LIKELY(key->first == first && key->second == second) || !key->first)
            return key;
    }
}

// Null if there is none.
static inline void *map_find(const struct map *map, size_t entry_size, uint64_t first, uint64_t second)
{
    struct map_key *key = LIKELY(map->entries) ? map_slot(map, entry_size, first, second) : NULL;
    return key && key->first ? key : NULL;
}

// The entry, with zeros after its key if it is new; null for want of memory. Other entries may move.
void *map_upsert(struct map *map, size_t entry_size, uint64_t first, uint64_t second);

void map_free(struct map *map);

// Those two use the heap, where a leak checker in the job sees the entries' pointers. Code that must not call
// malloc brings its own memory.
struct map_memory {
    void *(*take)(size_t bytes); // zeroed, or null
    void (*give_back)(void *memory, size_t bytes);
};

void *map_upsert_in(const struct map_memory *memory, struct map *map, size_t entry_size, struct map_key key);
