#include "record/collect/files/path_set.h"

#include "base/compiler.h"
#include "core/alloc.h"

#include <stdlib.h>

enum { MOST_EXACT = 4 << 20, DRAWN_ONE_IN = 256 };

static uint64_t *slot_of(const struct path_set_part *part, uint64_t hash)
{
    size_t at = (size_t)((hash >> 32) * part->capacity >> 32);
    while (part->hashes[at] && part->hashes[at] != hash)
        at = at + 1 < part->capacity ? at + 1 : 0;
    return &part->hashes[at];
}

static void grow(struct path_set_part *part)
{
    struct path_set_part larger = {.count = part->count, .capacity = part->capacity + part->capacity / 2 + 8};
    larger.hashes = alloc_zeroed(larger.capacity, sizeof *larger.hashes);
    for (size_t i = 0; i < part->capacity; i++)
        if (part->hashes[i])
            *slot_of(&larger, part->hashes[i]) = part->hashes[i];
    free(part->hashes);
    *part = larger;
}

uint64_t path_set_add(struct path_set *set, uint64_t hash)
{
    uint64_t weight = set->count < MOST_EXACT ? 1 : DRAWN_ONE_IN;
    if (!hash || hash / COUNT_OF(set->parts) % weight || set->count >= 2 * (size_t)MOST_EXACT)
        return 0;
    struct path_set_part *part = &set->parts[hash % COUNT_OF(set->parts)];
    if (5 * part->count >= 4 * part->capacity)
        grow(part);
    uint64_t *slot = slot_of(part, hash);
    if (*slot)
        return 0;
    *slot = hash;
    part->count++;
    set->count++;
    return weight;
}

void path_set_free(struct path_set *set)
{
    for (size_t i = 0; i < COUNT_OF(set->parts); i++)
        free(set->parts[i].hashes);
    *set = (struct path_set){0};
}
