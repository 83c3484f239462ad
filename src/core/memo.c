#include "core/memo.h"

static _Atomic uint64_t *word_at(struct memo *memo, uint64_t hash, unsigned way)
{
    return &memo->words[(hash + way) % MEMO_PLACES];
}

bool memo_recall(struct memo *memo, uint64_t hash, uint32_t *result)
{
    for (unsigned way = 0; way < MEMO_WAYS; way++) {
        uint64_t word = atomic_load_explicit(word_at(memo, hash, way), memory_order_relaxed);
        *result = word & MEMO_MOST;
        if (word && (word ^ hash) <= MEMO_MOST)
            return true;
    }
    return false;
}

uint32_t memo_keep(struct memo *memo, uint64_t hash, uint32_t result)
{
    unsigned way = 0;
    while (way + 1 < MEMO_WAYS && atomic_load_explicit(word_at(memo, hash, way), memory_order_relaxed))
        way++;
    if (result <= MEMO_MOST)
        atomic_store_explicit(word_at(memo, hash, way), (hash & ~(uint64_t)MEMO_MOST) | result,
                              memory_order_relaxed);
    return result;
}
