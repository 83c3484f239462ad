#include "analysis/tallies.h"

#include "channel/channel.h"
#include "core/alloc.h"
#include "profile/count_totals.h"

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
    struct tallies tallies = {0};
    const struct table *totals = &profile->tables[ROW_COUNT];
    if (!counts_are_totals(profile)) {
        tallies.own_totals = count_totals(profile, 0);
        totals = &tallies.own_totals;
    }
    tallies.totals = totals->rows;
    uint32_t tally_count = profile_count(profile, ROW_TALLY);
    tallies.starts = alloc_zeroed(tally_count + 1ULL, sizeof *tallies.starts);
    TABLE_EACH (const struct count, total, totals)
        tallies.starts[total->tally + 1]++;
    for (uint32_t id = 0; id < tally_count; id++)
        tallies.starts[id + 1] += tallies.starts[id];
    list_by_kind(profile, &tallies);
    return tallies;
}

void tallies_free(struct tallies *tallies)
{
    table_free(&tallies->own_totals);
    alloc_free(&tallies->starts);
    alloc_free(&tallies->heads);
    alloc_free(&tallies->nexts);
}
