#include "record/symbols/ranges.h"

#include "base/compiler.h"

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
    if (start < end)
        VEC_PUSH(&ranges->all, (struct range){start, end, value});
    ranges->lookups = 0;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->value, a->value);
}

void ranges_sort(struct ranges *ranges)
{
    VEC_SORT(&ranges->all, compare_ranges);
    uint64_t reach = 0;
    VEC_EACH (range, &ranges->all)
        range->reach = reach = MAX(reach, range->end);
    ranges->lookups = SCANS_BEFORE_SORTING;
}

static const struct range *scan(struct ranges *ranges, uint64_t address)
{
    const struct range *best = NULL;
    VEC_EACH (range, &ranges->all)
        if (address - range->start < range->end - range->start && (!best || compare_ranges(range, best) > 0))
            best = range;
    return best;
}

const struct range *ranges_find(struct ranges *ranges, uint64_t address)
{
    if (ranges->lookups < SCANS_BEFORE_SORTING) {
        if (++ranges->lookups < SCANS_BEFORE_SORTING)
            return scan(ranges, address);
        ranges_sort(ranges);
    }
    const struct range *items = ranges->all.items;
    size_t low = 0, high = ranges->all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && items[low].reach > address)
        if (items[low].end > address)
            return &items[low];
    return NULL;
}

void ranges_free(struct ranges *ranges)
{
    vec_free(&ranges->all);
    ranges->lookups = 0;
}
