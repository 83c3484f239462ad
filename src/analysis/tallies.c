#include "analysis/tallies.h"

#include "base/compiler.h"
#include "channel/channel.h"
#include "channel/probe.h"
#include "core/alloc.h"

// No record could hold more, and a damaged profile must not cost memory for them.
enum { MOST_COUNTERS = 1024 };

// 0 for a counter that its tally lacks.
static char form_of(const struct profile *profile, const struct count *count)
{
    uint32_t forms = profile_tally(profile, count->tally)->forms;
    if (count->counter >= MIN(profile_string_size(profile, forms), MOST_COUNTERS))
        return 0;
    return profile_string(profile, forms)[count->counter];
}

uint64_t count_apply(const struct profile *profile, const struct count *count, uint64_t before)
{
    return count->value + (counter_is_sum(form_of(profile, count)) ? before : 0);
}

static void list_by_kind(const struct profile *profile, struct tallies *tallies)
{
    tallies->heads = alloc_zeroed(CHANNEL_TALLY_KINDS, sizeof *tallies->heads);
    tallies->nexts = alloc_zeroed(profile_count(profile, ROW_TALLY), sizeof *tallies->nexts);
    for (uint32_t id = profile_count(profile, ROW_TALLY) - 1; id > 0; id--) {
        uint32_t kind = profile_tally(profile, id)->kind;
        if (kind >= CHANNEL_TALLY_KINDS)
            continue;
        tallies->nexts[id] = tallies->heads[kind];
        tallies->heads[kind] = id;
    }
}

struct tallies tallies_add_up(const struct profile *profile)
{
    uint32_t tally_count = profile_count(profile, ROW_TALLY);
    struct tallies tallies = {.starts = alloc_zeroed(tally_count + 1, sizeof *tallies.starts),
                              .firsts = alloc_zeroed(tally_count, sizeof *tallies.firsts)};
    AUTO(alloc_free) uint16_t *ends = alloc_zeroed(tally_count, sizeof *ends);
    TABLE_EACH (const struct count, count, &profile->tables[ROW_COUNT]) {
        if (!form_of(profile, count))
            continue;
        if (!ends[count->tally] || count->counter < tallies.firsts[count->tally])
            tallies.firsts[count->tally] = (uint16_t)count->counter;
        ends[count->tally] = (uint16_t)MAX(ends[count->tally], count->counter + 1);
    }
    for (uint32_t id = 0; id < tally_count; id++)
        tallies.starts[id + 1] = tallies.starts[id] + ends[id] - tallies.firsts[id];

    tallies.values = alloc_zeroed(tallies.starts[tally_count] + 1, sizeof *tallies.values);
    TABLE_EACH (const struct count, count, &profile->tables[ROW_COUNT]) {
        size_t place = tallies_place(&tallies, count->tally, count->counter);
        if (place != SIZE_MAX)
            tallies.values[place] = count_apply(profile, count, tallies.values[place]);
    }
    list_by_kind(profile, &tallies);
    return tallies;
}

void tallies_free(struct tallies *tallies)
{
    alloc_free(&tallies->values);
    alloc_free(&tallies->starts);
    alloc_free(&tallies->firsts);
    alloc_free(&tallies->heads);
    alloc_free(&tallies->nexts);
}
