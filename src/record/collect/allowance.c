#include "record/collect/allowance.h"

// A row takes about three bytes on disk, and two days have some 6,000 slices.
enum { FIRST_ROWS = 16384, ROWS_PER_SLICE = 256 };

bool allowance_is_left(const struct allowance *allowance)
{
    return allowance->spent_rows <= FIRST_ROWS + allowance->slices * ROWS_PER_SLICE;
}

bool allowance_end_slice(struct allowance *allowance, uint64_t now_us, bool is_last)
{
    allowance->slices++;
    if (!is_last && !allowance_is_left(allowance) && now_us < allowance->due_us)
        return false;
    allowance->due_us = now_us + now_us / 4;
    return true;
}
