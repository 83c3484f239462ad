// A framework's step pushes all of our data out of the CPU's caches. But its launches come in the same order
// each time. So strata lie side by side, and the next is fetched while this launch is in the driver.
#include "job/cuda/strata.h"

#include <stdlib.h>

enum { MOST_STRATA = 1 << 14, BATCH_STRATA = 128 };

struct entry {
    struct map_key key;
    struct stratum *stratum;
};

static struct stratum *find_or_add(struct strata *strata, uint64_t key)
{
    struct map *map = &strata->by_key;
    struct entry *entry = map_find(map, sizeof *entry, key, 0);
    if (entry || map->count >= MOST_STRATA || !(entry = map_upsert(map, sizeof *entry, key, 0)))
        return entry ? entry->stratum : NULL;
    size_t place = (map->count - 1) % BATCH_STRATA;
    strata->batch = place ? strata->batch : calloc(BATCH_STRATA, sizeof *strata->batch);
    if (!strata->batch)
        return NULL;
    strata->batch[place].key = key;
    return entry->stratum = &strata->batch[place];
}

struct stratum *strata_next(struct strata *strata, uint64_t hash)
{
    struct stratum *stratum = strata->last ? strata->last->next : NULL;
    if (UNLIKELY(!stratum || stratum->key != (hash | 1))) {
        stratum = find_or_add(strata, hash | 1);
        if (strata->last)
            strata->last->next = stratum;
    }
    if (LIKELY(stratum && stratum->next)) {
        __builtin_prefetch((const void *)stratum->counters, 1);
        for (size_t at = 0; at < sizeof *stratum + CACHE_LINE_BYTES - 1; at += CACHE_LINE_BYTES)
            __builtin_prefetch((const char *)stratum->next + at, 1);
    }
    return strata->last = stratum;
}
