// Remembers small results of a slow function by the hash of its arguments, for any number of threads.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { MEMO_PLACES = 4096, MEMO_WAYS = 4, MEMO_MOST = UINT16_MAX };

// It starts as zeros. A word has the result in its low bits, and the rest of the hash above them.
struct memo {
    _Atomic uint64_t words[MEMO_PLACES];
};

bool memo_recall(struct memo *memo, uint64_t hash, uint32_t *result);

// Returns the result. It may forget another for it.
uint32_t memo_keep(struct memo *memo, uint64_t hash, uint32_t result);
