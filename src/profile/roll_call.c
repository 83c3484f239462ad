#include "profile/roll_call.h"

#include "core/alloc.h"
#include "core/buffer.h"

struct absentees {
    struct buffer list; // "1, 4-7"
    uint64_t count;
};

static void add_gap(struct absentees *absent, uint64_t first, uint64_t end)
{
    if (first >= end)
        return;
    buffer_format(&absent->list, absent->count ? ", %ju" : "%ju", (uintmax_t)first);
    if (end - first > 1)
        buffer_format(&absent->list, "-%ju", (uintmax_t)end - 1);
    absent->count += end - first;
}

void profile_call_roll(struct profile *profile)
{
    AUTO(vec_free) VEC(uint32_t) numbers = {0};
    uint64_t size = 0, next = 0;
    for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++) {
        VEC_PUSH(&numbers, profile_rank(profile, id)->number);
        size = MAX(size, profile_rank(profile, id)->size);
    }
    VEC_SORT(&numbers, compare_numbers);
    struct absentees absent = {0};
    VEC_EACH (number, &numbers) {
        add_gap(&absent, next, *number);
        next = *number + 1ULL;
    }
    add_gap(&absent, next, size);
    if (absent.count)
        VEC_PUSH(&profile->problems,
                 text_format("%s %s of %ju %s missing. Each rank must start under sonde, and write to a "
                             "folder that all hosts share.",
                             absent.count > 1 ? "ranks" : "rank", absent.list.bytes,
                             (uintmax_t)MAX(size, next), absent.count > 1 ? "are" : "is"));
    buffer_free(&absent.list);
}
