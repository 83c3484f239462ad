#include "analysis/tallies.h"

#include "base/compiler.h"
#include "channel/probe.h"
#include "core/alloc.h"

// No record could hold more, and a damaged profile must not cost memory for them.
enum { MOST_COUNTERS = 1024 };

struct tallies tallies_add_up(const struct profile *profile)
{
    uint32_t tally_count = profile_count(profile, ROW_TALLY);
    struct tallies tallies = {.starts = alloc_zeroed(tally_count + 1, sizeof *tallies.starts)};
    for (uint32_t id = 0; id < tally_count; id++) {
        size_t counters = profile_string_size(profile, profile_tally(profile, id)->forms);
        tallies.starts[id + 1] = tallies.starts[id] + MIN(counters, MOST_COUNTERS);
    }
    tallies.values = alloc_zeroed(tallies.starts[tally_count] + 1, sizeof *tallies.values);
    TABLE_EACH (const struct count, count, &profile->tables[ROW_COUNT]) {
        size_t at = tallies.starts[count->tally] + count->counter;
        if (at >= tallies.starts[count->tally + 1])
            continue;
        char form = profile_string(profile, profile_tally(profile, count->tally)->forms)[count->counter];
        tallies.values[at] = count->value + (counter_is_sum(form) ? tallies.values[at] : 0);
    }
    return tallies;
}

void tallies_free(struct tallies *tallies)
{
    alloc_free(&tallies->values);
    alloc_free(&tallies->starts);
}
