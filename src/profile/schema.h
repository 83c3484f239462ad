// The shape of each kind of row, so that one reader and one writer serve them all.
#pragma once

#include "profile/rows.h"

#include <stdbool.h>

enum { SCHEMA_MAX_ROW_BYTES = 256 };

struct column {
    uint8_t offset, size;
    uint8_t refers_to; // enum row_kind; ROW_NONE for a plain number
    bool is_delta;     // saved as the change from the row before
};

struct schema {
    const char *name;
    uint32_t row_size;
    bool is_definition;
    const struct column *columns;
    uint32_t column_count;
};

// Strings have no columns.
extern const struct schema schemas[ROW_KINDS];

static inline uint64_t column_get(const struct column *column, const void *row)
{
    const char *member = (const char *)row + column->offset;
    return column->size == sizeof(uint32_t) ? *(const uint32_t *)member : *(const uint64_t *)member;
}

static inline void column_set(const struct column *column, void *row, uint64_t value)
{
    char *member = (char *)row + column->offset;
    if (column->size == sizeof(uint32_t))
        *(uint32_t *)member = (uint32_t)value;
    else
        *(uint64_t *)member = value;
}
