#include "profile/holdings.h"

#include "base/compiler.h"

#include <string.h>

enum { FOLDED_STEPS = 16 };

struct holdings holdings_at(const struct profile *profile, uint32_t index)
{
    const struct table *table = &profile->tables[ROW_HOLDING];
    if (index >= table->count)
        return (struct holdings){0};
    const struct holding *first = table_row(table, index), *end = first,
                         *last = table_row(table, table->count);
    while (end < last && end->time_us == first->time_us && end->rank == first->rank &&
           end->device == first->device && end->is_peak == first->is_peak)
        end++;
    return (struct holdings){first, end};
}

double holdings_bytes(struct holdings snapshot)
{
    double bytes = 0;
    HOLDINGS_EACH (row, snapshot)
        bytes += 1024 * (double)row->resident_kib;
    return bytes;
}

struct step {
    uint32_t rank, device;
    uint64_t number;
    const struct holding *last;
};

static struct step *step_of(struct table *steps, const struct holding *row, uint64_t run_us)
{
    uint64_t number = row->is_peak ? UINT64_MAX : row->time_us / (run_us / FOLDED_STEPS + 1);
    return table_upsert(steps, &(struct step){row->rank, row->device, number}, NULL);
}

void holdings_fold(struct profile *profile, uint32_t first, uint64_t run_us)
{
    AUTO(table_free) struct table steps = TABLE_OF(struct step, last);
    SNAPSHOTS_EACH (snapshot, profile, first)
        step_of(&steps, snapshot.first, run_us)->last = snapshot.first;
    struct table *table = &profile->tables[ROW_HOLDING];
    uint32_t kept = first;
    SNAPSHOTS_EACH (snapshot, profile, first) {
        if (step_of(&steps, snapshot.first, run_us)->last != snapshot.first)
            continue;
        size_t count = (size_t)(snapshot.end - snapshot.first);
        memmove(table_row(table, kept), snapshot.first, count * sizeof *snapshot.first);
        kept += (uint32_t)count;
    }
    table->count = kept;
}
