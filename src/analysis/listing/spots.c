#include "analysis/listing/spots.h"

#include "analysis/place.h"
#include "core/alloc.h"

static uint32_t outermost_function(const struct profile *profile, uint32_t stack)
{
    while (profile_stack(profile, stack)->parent)
        stack = profile_stack(profile, stack)->parent;
    return stack_tip(profile, stack)->function;
}

struct spot *spots_find(const struct profile *profile, const struct code *code, size_t size)
{
    struct spot *spots = alloc_zeroed(size, sizeof *spots);
    TABLE_EACH (const struct address, address, &profile->tables[ROW_ADDRESS]) {
        uint64_t at = address->address - code->address;
        if (at >= size || outermost_function(profile, address->stack) != code->function)
            continue;
        spots[at].weight_us += address->weight_us;
        for (uint64_t i = 0; i < MAX(address->span_bytes, 1) && at + i < size; i++)
            if (address->weight_us || !spots[at + i].weight_us)
                spots[at + i].stack = address->stack;
    }
    return spots;
}
