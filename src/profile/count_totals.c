#include "profile/count_totals.h"

#include "base/compiler.h"
#include "channel/probe.h"
#include "core/alloc.h"

// No record could hold more, and a damaged profile must not cost memory for them.
enum { MOST_COUNTERS = 1024 };

static uint32_t counters_of(const struct profile *profile, uint32_t tally)
{
    return (uint32_t)MIN(profile_string_size(profile, profile_tally(profile, tally)->forms), MOST_COUNTERS);
}

uint64_t count_apply(const struct profile *profile, const struct count *count, uint64_t before)
{
    bool is_sum =
        count->counter < counters_of(profile, count->tally) &&
        counter_is_sum(profile_string(profile, profile_tally(profile, count->tally)->forms)[count->counter]);
    return count->value + (is_sum ? before : 0);
}

// A tally has a place for each counter from the first that was used to the last: histograms are mostly empty.
struct span {
    size_t start;
    const char *forms;
    uint16_t limit, first, end;
};

struct layout {
    uint32_t first_tally, tally_count;
    struct span *spans;
    size_t place_count;
};

static struct layout lay_out(const struct profile *profile, const struct count *first,
                             const struct count *end)
{
    struct layout layout = {profile_count(profile, ROW_TALLY)};
    for (const struct count *count = first; count < end; count++)
        layout.first_tally = MIN(layout.first_tally, count->tally);
    layout.tally_count = profile_count(profile, ROW_TALLY) - layout.first_tally;
    layout.spans = alloc_zeroed(layout.tally_count, sizeof *layout.spans);
    for (uint32_t i = 0; i < layout.tally_count; i++) {
        uint32_t id = layout.first_tally + i;
        layout.spans[i].forms = profile_string(profile, profile_tally(profile, id)->forms);
        layout.spans[i].first = layout.spans[i].limit = (uint16_t)counters_of(profile, id);
    }
    for (const struct count *count = first; count < end; count++) {
        struct span *span = &layout.spans[count->tally - layout.first_tally];
        if (count->counter >= span->limit)
            continue;
        span->first = (uint16_t)MIN(span->first, count->counter);
        span->end = (uint16_t)MAX(span->end, count->counter + 1);
    }
    for (struct span *span = layout.spans; span < layout.spans + layout.tally_count; span++) {
        span->start = layout.place_count;
        layout.place_count += span->end ? (size_t)(span->end - span->first) : 0;
    }
    return layout;
}

struct table count_totals(const struct profile *profile, uint32_t first)
{
    const struct table *table = &profile->tables[ROW_COUNT];
    struct table totals = SET_OF(struct count);
    if (first >= table->count)
        return totals;
    const struct count *counts = table_row(table, first), *end = table_row(table, table->count);
    struct layout layout = lay_out(profile, counts, end);
    AUTO(alloc_free) struct span *spans = layout.spans;
    AUTO(alloc_free) uint32_t *rows = alloc_zeroed(layout.place_count, sizeof *rows); // an index, plus 1
    for (const struct count *count = counts; count < end; count++) {
        const struct span *span = &spans[count->tally - layout.first_tally];
        if (count->counter < span->limit)
            rows[span->start + count->counter - span->first] = 1;
    }
    for (size_t place = 0; place < layout.place_count; place++)
        rows[place] = rows[place] ? ++totals.count : 0;

    totals.capacity = totals.count;
    totals.rows = alloc_zeroed(totals.count, totals.row_size);
    for (const struct count *count = counts; count < end; count++) {
        const struct span *span = &spans[count->tally - layout.first_tally];
        if (count->counter >= span->limit)
            continue;
        struct count *total = table_row(&totals, rows[span->start + count->counter - span->first] - 1);
        *total =
            (struct count){MAX(total->time_us, count->time_us),
                           count->value + (counter_is_sum(span->forms[count->counter]) ? total->value : 0),
                           count->tally, count->counter};
    }
    return totals;
}

bool counts_are_totals(const struct profile *profile)
{
    const struct count *last = NULL;
    uint32_t limit = 0;
    TABLE_EACH (const struct count, count, &profile->tables[ROW_COUNT]) {
        if (last && (COMPARE(count->tally, last->tally) ?: COMPARE(count->counter, last->counter)) <= 0)
            return false;
        limit = last && last->tally == count->tally ? limit : counters_of(profile, count->tally);
        if (count->counter >= limit)
            return false;
        last = count;
    }
    return true;
}
