#include "core/vec.h"

#include "core/alloc.h"

#include <stdlib.h>
#include <string.h>

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;
    *capacity = MAX(needed, *capacity * 2 + 4);
    return alloc_resize(items, *capacity, size);
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}

void vec_free(void *vec)
{
    alloc_free(vec);
    memset(vec, 0, sizeof(VEC(void)));
}
