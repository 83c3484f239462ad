// A hash table from two words to a few more. Nothing is ever removed.
#pragma once

#include "base/compiler.h"
#include "job/mpi/function.h"

struct map_key {
    mpi_word first, second; // the first is never 0
};

// Entries begin with their key.
struct map {
    char *entries;
    size_t mask, count;
};

static inline void *map_slot(const struct map *map, size_t entry_size, mpi_word first, mpi_word second)
{
    for (size_t i = (first + (second << 20)) * 0x9e3779b97f4a7c15 >> 40;; i++) {
        struct map_key *key = (struct map_key *)(map->entries + (i & map->mask) * entry_size);
        if (LIKELY(key->first == first && key->second == second) || !key->first)
            return key;
    }
}

// Null if there is none.
static inline void *map_find(const struct map *map, size_t entry_size, mpi_word first, mpi_word second)
{
    struct map_key *key = LIKELY(map->entries) ? map_slot(map, entry_size, first, second) : NULL;
    return key && key->first ? key : NULL;
}

// The entry, with zeros after its key if it is new; null for want of memory. Other entries may move.
void *map_upsert(struct map *map, size_t entry_size, mpi_word first, mpi_word second);

void map_free(struct map *map);
