// Ranges of addresses that may overlap, each with a value. Most sets are asked only a few times, so a set
// is scanned until sorting would have been cheaper, and sorted then.
#pragma once

#include "core/vec.h"

#include <stdint.h>

// Sorting costs about as much as this many scans.
enum { SCANS_BEFORE_SORTING = 100 };

struct range {
    uint64_t start, end;
    uint64_t value;
    uint64_t reach; // once sorted, the highest end up to here
};

struct ranges {
    VEC(struct range) all;
    uint32_t lookups;
};

// An empty range is left out.
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value);

// Sorts now, by start and then by falling value.
void ranges_sort(struct ranges *ranges);

// Of the ranges that hold the address, the one that starts last, and of those the one with the lowest
// value. Null if there is none. It lasts until the next call.
const struct range *ranges_find(struct ranges *ranges, uint64_t address);

void ranges_free(struct ranges *ranges);
