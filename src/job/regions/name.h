// A region's name in the form in which it is compared. Every begin and end must read the name anew, since its
// buffer may be reused; for one of up to 16 bytes that takes two loads.
#pragma once

#include "base/compiler.h"
#include "base/hash.h"

#include <stdbool.h>
#include <string.h>

enum { NAME_MAX_BYTES = 255 };

struct name {
    uint64_t head, tail; // its first and last bytes, which may overlap
    size_t size;
    const char *text;
};

static inline uint64_t name_word(const char *text, size_t size)
{
    uint64_t word = 0;
    __builtin_memcpy(&word, text, size);
    return word;
}

// `size` is at least 1.
static inline struct name name_of(const char *text, size_t size)
{
    if (size >= 8)
        return (struct name){name_word(text, 8), name_word(text + size - 8, 8), size, text};
    if (size >= 4)
        return (struct name){name_word(text, 4), name_word(text + size - 4, 4), size, text};
    return (struct name){name_word(text, 1) << 8 | name_word(text + size / 2, 1),
                         name_word(text + size - 1, 1), size, text};
}

static inline bool name_equals(const struct name *a, const struct name *b)
{
    if (a->head != b->head || a->tail != b->tail || a->size != b->size)
        return false;
    for (size_t at = 8; UNLIKELY(at + 8 < a->size); at += 8)
        if (name_word(a->text + at, 8) != name_word(b->text + at, 8))
            return false;
    return true;
}

static inline uint64_t name_hash(const struct name *name, uint64_t seed)
{
    uint64_t hash = hash_mix(seed + name->size, name->head + name->tail * 0xff51afd7ed558ccd);
    for (size_t at = 8; UNLIKELY(at + 8 < name->size); at += 8)
        hash = hash_mix(hash, name_word(name->text + at, 8));
    return hash;
}

static inline size_t name_unpadded_size(const char *text, size_t size)
{
    if (!text)
        return 0;
    while (size && text[size - 1] == ' ')
        size--;
    return size;
}

// A name that can stand for any text, null included. One that is too long keeps its start and gains a hash of
// the whole, so that different names stay apart; `room` holds it.
struct name name_repair(const char *text, size_t size, char room[NAME_MAX_BYTES + 1]);
