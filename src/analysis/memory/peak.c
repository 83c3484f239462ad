#include "analysis/memory/peak.h"

#include "analysis/job/resources.h"
#include "core/alloc.h"

double memory_time_us(const struct analysis *analysis, const struct holding *row)
{
    return (double)analysis->job.ranks[row->rank].offset_us + (double)row->time_us;
}

struct holdings *memory_snapshots_at(const struct analysis *analysis, const uint32_t *devices, double time_us)
{
    struct holdings *ranks = alloc_zeroed(analysis->job.rank_count + 1ULL, sizeof *ranks);
    SNAPSHOTS_EACH (snapshot, analysis->profile, 0)
        if ((devices ? snapshot.first->device && snapshot.first->device == devices[snapshot.first->rank]
                     : !snapshot.first->device) &&
            !snapshot.first->is_peak && memory_time_us(analysis, snapshot.first) <= time_us)
            ranks[snapshot.first->rank] = snapshot;
    return ranks;
}

static struct slice fullest_slice(const struct analysis *analysis, struct when when)
{
    struct slice fullest = {0};
    TABLE_EACH (const struct slice, slice, &analysis->timeline)
        if (slice->end_us > when.start_us && slice->end_us <= when.end_us &&
            slice->memory_max_bytes >= fullest.memory_max_bytes)
            fullest = *slice;
    return fullest;
}

// A rank's own peak is saved in finer detail, but need not be when the job's was. It is taken if it was then,
// or if the rank held nearly as much then.
static void take_own_peaks(const struct analysis *analysis, const struct slice *slice, struct when when,
                           struct memory_peak *peak)
{
    static const double nearly = 0.9;
    AUTO(alloc_free) struct holdings *own = alloc_zeroed(analysis->job.rank_count + 1ULL, sizeof *own);
    SNAPSHOTS_EACH (snapshot, analysis->profile, 0)
        if (!snapshot.first->device && snapshot.first->is_peak)
            own[snapshot.first->rank] = snapshot;
    for (uint32_t id = 1; id <= analysis->job.rank_count; id++) {
        const struct rank_span *span = &analysis->job.ranks[id];
        if ((double)(span->offset_us + span->wall_us) <= slice->start_us && span->end)
            peak->ranks[id] = (struct holdings){0};
        double time_us = own[id].first ? memory_time_us(analysis, own[id].first) : NAN;
        if (isnan(time_us) || time_us < when.start_us || time_us > when.end_us)
            continue;
        if (analysis->job.rank_count == 1)
            peak->time_us = time_us;
        if (analysis->job.rank_count == 1 || (time_us >= slice->start_us && time_us <= slice->end_us) ||
            holdings_bytes(peak->ranks[id]) >= nearly * holdings_bytes(own[id]))
            peak->ranks[id] = own[id];
    }
}

struct memory_peak memory_peak_find(const struct analysis *analysis)
{
    const struct stretch *stretch = &analysis->stretch;
    return memory_peak_within(analysis, stretch->is_part ? (struct when){stretch->start_us, stretch->end_us}
                                                         : (struct when){-INFINITY, INFINITY});
}

struct memory_peak memory_peak_within(const struct analysis *analysis, struct when when)
{
    struct slice slice = fullest_slice(analysis, when);
    struct memory_peak peak = {isinf(when.end_us) ? memory_range(analysis).max
                                                  : cell_nonzero(slice.memory_max_bytes).number,
                               slice.end_us, memory_snapshots_at(analysis, NULL, slice.end_us)};
    take_own_peaks(analysis, &slice, when, &peak);
    double bytes = 0;
    for (uint32_t id = 1; id <= analysis->job.rank_count; id++)
        bytes += holdings_bytes(peak.ranks[id]);
    peak.has_rows = bytes > 0;
    peak.scale = bytes > peak.bytes ? peak.bytes / bytes : 1;
    peak.unseen_bytes = fmax(peak.bytes - bytes, 0);
    return peak;
}

void memory_peak_free(struct memory_peak *peak)
{
    alloc_free(&peak->ranks);
    alloc_free(&peak->devices);
}

bool memory_matters(const struct analysis *analysis)
{
    static const double notable_bytes = 200 << 20, notable_share = 0.25;
    struct range memory = memory_range(analysis);
    return memory.max >= notable_bytes * analysis->job.rank_count ||
           memory.max >= notable_share * memory.limit;
}
