#include "output/html/growth.h"

#include "analysis/mpi/rank_times.h"
#include "base/clock.h"
#include "channel/regions.h"
#include "core/alloc.h"

// When the counts came about that a tally has in one bin, if not in that bin.
struct tally_span {
    uint32_t tally, bin;
    double start_us, end_us;
};

const char *growth_lack(const struct analysis *analysis)
{
    return analysis->job.first_rank->flags & RANK_SPANS_COUNTS
               ? NULL
               : "The sonde that recorded this run did not save them over time.";
}

static void add_span(struct growth *growth, const struct count_span *row)
{
    const struct bins *bins = growth->series->bins;
    const struct profile *profile = bins->analysis->profile;
    uint32_t rank = rank_of_thread(profile, profile_tally(profile, (uint32_t)row->tally)->thread);
    double offset_us = (double)bins->analysis->job.ranks[rank].offset_us;
    double start_us = offset_us + (double)row->since_us, end_us = offset_us + (double)row->time_us;
    bool is_new;
    struct tally_span key = {(uint32_t)row->tally, bin_of_row(bins, rank, row->time_us)};
    struct tally_span *span = table_upsert(&growth->spans, &key, &is_new);
    span->start_us = is_new ? start_us : fmin(span->start_us, start_us);
    span->end_us = fmax(span->end_us, end_us);
    series_note_spread(growth->series, start_us, end_us);
}

// A region's events are counted when a call ends, but came about during all of it.
static void add_long_calls(struct growth *growth)
{
    struct open_call {
        uint32_t thread, region;
        uint64_t began_us, seen_us; // the second is 0 once it has been counted
    };
    const struct profile *profile = growth->series->bins->analysis->profile;
    AUTO(table_free) struct table calls = TABLE_OF(struct open_call, began_us);
    TABLE_EACH (const struct count, count, &profile->tables[ROW_COUNT]) {
        const struct tally *tally = profile_tally(profile, count->tally);
        bool is_open = tally->kind == TALLY_REGION && count->counter == REGION_OPEN && count->value;
        if (!is_open && !(tally->kind == TALLY_EVENTS && count->counter == EVENTS_CALLS))
            continue;
        struct open_call *call =
            table_upsert(&calls, &(struct open_call){tally->thread, tally->region}, NULL);
        if (is_open && !call->seen_us) {
            call->began_us = since(count->value / NS_PER_US, count->time_us);
            call->seen_us = count->time_us;
        } else if (!is_open && call->seen_us && call->seen_us < count->time_us) {
            add_span(growth, &(struct count_span){count->time_us, call->began_us, count->tally});
            call->seen_us = 0;
        }
    }
}

struct growth growth_of(struct series *series, uint32_t kinds)
{
    const struct profile *profile = series->bins->analysis->profile;
    struct growth growth = {.series = series,
                            .kinds = kinds,
                            .so_far = series->bins->analysis->tallies,
                            .spans = TABLE_OF(struct tally_span, start_us)};
    growth.so_far.values = tallies_blank_values(profile, &growth.so_far);
    TABLE_EACH (const struct count_span, row, &profile->tables[ROW_COUNT_SPAN])
        if (tally_is_among(profile_tally(profile, (uint32_t)row->tally), kinds))
            add_span(&growth, row);
    if (kinds & KIND_BIT(TALLY_REGION))
        add_long_calls(&growth);
    return growth;
}

// False if it is not wanted, or changes nothing.
static bool take_count(struct growth *growth, const struct count *count)
{
    const struct bins *bins = growth->series->bins;
    const struct profile *profile = bins->analysis->profile;
    const struct tally *tally = profile_tally(profile, count->tally);
    if (!tally_is_among(tally, growth->kinds))
        return false;
    double before = (double)tallies_get(&growth->so_far, count->tally, count->counter);
    tallies_apply(&growth->so_far, profile, count);
    growth->amount = growth->change =
        (double)tallies_get(&growth->so_far, count->tally, count->counter) - before;
    growth->tally = count->tally;
    growth->counter = count->counter;
    growth->bin = bin_of_row(bins, rank_of_thread(profile, tally->thread), count->time_us);
    return growth->change != 0;
}

bool growth_next(struct growth *growth)
{
    const struct bins *bins = growth->series->bins;
    const struct table *counts = &bins->analysis->profile->tables[ROW_COUNT];
    while (!share_next(&growth->part)) {
        if (growth->next_count == counts->count)
            return false;
        if (!take_count(growth, table_row(counts, growth->next_count++)))
            continue;
        const struct tally_span *span =
            table_find(&growth->spans, &(struct tally_span){growth->tally, growth->bin});
        if (!span)
            return true;
        growth->part = shares_of(bins, span->start_us, span->end_us);
    }
    growth->bin = growth->part.overlap.bin;
    growth->amount = growth->change * growth->part.fraction;
    return true;
}

void growth_free(struct growth *growth)
{
    alloc_free(&growth->so_far.values);
    table_free(&growth->spans);
}
