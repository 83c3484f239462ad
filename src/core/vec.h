// A growing array: `AUTO(vec_free) VEC(int) numbers = {0}; VEC_PUSH(&numbers, 7);`
#pragma once

#include <stddef.h>

#define VEC(type)               \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

// Makes room for `extra` more items. Pointers to the items do not survive it.
#define VEC_RESERVE(vec, extra) \
    ((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (vec)->count + (extra), sizeof *(vec)->items))

#define VEC_PUSH(vec, ...) (VEC_RESERVE(vec, 1), (vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++)

#define VEC_EACH(item, vec) \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

#define VEC_SORT(vec, compare) vec_sort((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

__attribute__((returns_nonnull)) void *vec_grow(void *items, size_t *capacity, size_t needed, size_t size);
void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

// Takes the address of any VEC, and leaves it empty.
void vec_free(void *vec);
