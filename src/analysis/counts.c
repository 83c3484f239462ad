#include "analysis/counts.h"

#include "base/compiler.h"
#include "channel/probe.h"
#include "core/alloc.h"

// No record could hold more, and a damaged profile must not cost memory for them.
enum { MOST_COUNTERS = 1024 };

struct counts counts_add_up(const struct profile *profile)
{
    uint32_t tallies = profile_count(profile, ROW_TALLY);
    struct counts counts = {.starts = alloc_zeroed(tallies + 1, sizeof *counts.starts)};
    for (uint32_t id = 0; id < tallies; id++) {
        size_t counters = profile_string_size(profile, profile_tally(profile, id)->forms);
        counts.starts[id + 1] = counts.starts[id] + MIN(counters, MOST_COUNTERS);
    }
    counts.values = alloc_zeroed(counts.starts[tallies] + 1, sizeof *counts.values);
    TABLE_EACH (const struct count, count, &profile->tables[ROW_COUNT]) {
        size_t at = counts.starts[count->tally] + count->counter;
        if (at >= counts.starts[count->tally + 1])
            continue;
        char form = profile_string(profile, profile_tally(profile, count->tally)->forms)[count->counter];
        counts.values[at] = count->value + (counter_is_sum(form) ? counts.values[at] : 0);
    }
    return counts;
}

void counts_free(struct counts *counts)
{
    alloc_free(&counts->values);
    alloc_free(&counts->starts);
}
