#include "analysis/query/growth.h"

#include "analysis/query/stretch.h"
#include "base/clock.h"
#include "channel/regions.h"
#include "core/alloc.h"
#include "profile/count_totals.h"

// When the counts came about that a tally has in one slice, if not in that slice.
struct tally_span {
    uint32_t tally, slice;
    struct when when;
};

// The counts of each counter are a list, in the order of time. Both hold a count's index plus 1, and are null
// if the counts are their own totals, which makes each a list of one.
struct history {
    uint32_t *firsts; // by a counter's place in the tallies
    uint32_t *nexts;  // by count
    struct table spans;
    bool is_filled;
    bool has_long_calls; // among the spans
};

struct history *history_new(void)
{
    return alloc_zeroed(1, sizeof(struct history));
}

void history_free(struct history **history)
{
    free((*history)->firsts);
    free((*history)->nexts);
    table_free(&(*history)->spans);
    alloc_free(history);
}

const char *growth_lack(const struct analysis *analysis)
{
    return analysis->job.first_rank->flags & RANK_SPANS_COUNTS
               ? NULL
               : "The sonde that recorded this run did not save them over time.";
}

static uint32_t rank_of_tally(const struct profile *profile, uint64_t tally)
{
    return rank_of_thread(profile, profile_tally(profile, (uint32_t)tally)->thread);
}

static void add_span(const struct analysis *analysis, const struct count_span *row)
{
    uint32_t rank = rank_of_tally(analysis->profile, row->tally);
    struct when when = when_between(analysis, rank, (double)row->since_us, (double)row->time_us);
    bool is_new;
    struct tally_span key = {(uint32_t)row->tally, bin_of_row(&analysis->slices, rank, row->time_us)};
    struct tally_span *span = table_upsert(&analysis->history->spans, &key, &is_new);
    span->when = (struct when){is_new ? when.start_us : fmin(span->when.start_us, when.start_us),
                               fmax(span->when.end_us, when.end_us), true};
}

// A region's events are counted when a call ends, but came about during all of it.
static void add_long_calls(const struct analysis *analysis)
{
    struct open_call {
        uint32_t thread, region;
        uint64_t began_us, seen_us; // the second is 0 once it has been counted
    };
    const struct profile *profile = analysis->profile;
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
            add_span(analysis, &(struct count_span){count->time_us, call->began_us, count->tally});
            call->seen_us = 0;
        }
    }
    analysis->history->has_long_calls = true;
}

static void link_counts(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    const struct table *counts = &profile->tables[ROW_COUNT];
    struct history *history = analysis->history;
    history->firsts = alloc_zeroed(analysis->tallies.starts[profile_count(profile, ROW_TALLY)] + 1ULL,
                                   sizeof *history->firsts);
    history->nexts = alloc_zeroed(counts->count + 1ULL, sizeof *history->nexts);
    for (uint32_t i = counts->count; i--;) {
        const struct count *count = table_row(counts, i);
        size_t place = tallies_place(&analysis->tallies, count->tally, count->counter);
        if (place == SIZE_MAX)
            continue;
        history->nexts[i] = history->firsts[place];
        history->firsts[place] = i + 1;
    }
}

static const struct history *filled_history(const struct analysis *analysis)
{
    struct history *history = analysis->history;
    if (history->is_filled)
        return history;
    history->is_filled = true;
    if (analysis->tallies.own_totals.rows)
        link_counts(analysis);
    history->spans = TABLE_OF(struct tally_span, when);
    TABLE_EACH (const struct count_span, row, &analysis->profile->tables[ROW_COUNT_SPAN])
        add_span(analysis, row);
    return history;
}

struct growth growth_of(const struct analysis *analysis, uint32_t tally, size_t counter, bool is_timed)
{
    struct growth growth = {.analysis = analysis, .is_timed = is_timed};
    size_t place = tallies_place(&analysis->tallies, tally, counter);
    if (place == SIZE_MAX)
        return growth;
    growth.after = is_timed ? 0 : analysis->tallies.totals[place].value;
    const uint32_t *firsts = is_timed ? filled_history(analysis)->firsts : NULL;
    growth.next_count = firsts ? firsts[place] : (uint32_t)place + 1;
    if (is_timed && profile_tally(analysis->profile, tally)->kind == TALLY_EVENTS &&
        !analysis->history->has_long_calls)
        add_long_calls(analysis);
    return growth;
}

bool growth_next(struct growth *growth)
{
    if (!growth->next_count)
        return false;
    if (!growth->is_timed) {
        growth->next_count = 0;
        return true;
    }
    const struct analysis *analysis = growth->analysis;
    const struct count *count = table_row(&analysis->profile->tables[ROW_COUNT], growth->next_count - 1);
    growth->next_count = analysis->history->nexts ? analysis->history->nexts[growth->next_count - 1] : 0;
    growth->before = growth->after;
    growth->after = count_apply(analysis->profile, count, growth->before);
    uint32_t slice =
        bin_of_row(&analysis->slices, rank_of_tally(analysis->profile, count->tally), count->time_us);
    const struct tally_span *span = table_find(&analysis->history->spans, (uint32_t[]){count->tally, slice});
    double start_us = analysis->slices.edges_us.items[slice];
    growth->when = span ? span->when : (struct when){start_us, start_us};
    return true;
}

double growth_in_stretch(const struct analysis *analysis, uint32_t tally, size_t counter)
{
    double sum = 0;
    for (struct growth growth = growth_of(analysis, tally, counter, analysis->stretch.is_part);
         growth_next(&growth);)
        sum += growth_change(&growth) * stretch_share(analysis, growth.when);
    return sum;
}
