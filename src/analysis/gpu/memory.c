#include "analysis/gpu/memory.h"

#include "analysis/gpu/host.h"
#include "analysis/memory/refusals.h"
#include "analysis/query/query.h"
#include "core/alloc.h"

// Peaks are those of the whole run, so a stretch has only the other snapshots.
static void find_peaks(const struct analysis *analysis, struct memory_peak *peak)
{
    const struct stretch *stretch = &analysis->stretch;
    SNAPSHOTS_EACH (snapshot, analysis->profile, 0) {
        double time_us = memory_time_us(analysis, snapshot.first);
        uint32_t rank = snapshot.first->rank;
        if (!snapshot.first->device || (stretch->is_part && time_us > stretch->end_us))
            continue;
        bool is_earlier = stretch->is_part && time_us <= stretch->start_us;
        if (is_earlier ? !snapshot.first->is_peak
                       : holdings_bytes(snapshot) >=
                             holdings_bytes(peak->ranks[rank]) * (snapshot.first->is_peak ? 0.99 : 1.01)) {
            peak->ranks[rank] = snapshot;
            peak->devices[rank] = snapshot.first->device;
        }
    }
}

// From when a tenth of the peak was reached, for as long as nine tenths were held.
static struct growth_span span_of_growth(const struct analysis *analysis, const struct memory_peak *peak,
                                         double end_us)
{
    struct growth_span span = {NAN, end_us, end_us};
    bool is_high = false;
    SNAPSHOTS_EACH (snapshot, analysis->profile, 0) {
        uint32_t rank = snapshot.first->rank;
        double time_us = memory_time_us(analysis, snapshot.first), top = holdings_bytes(peak->ranks[rank]);
        if (top == 0 || snapshot.first->device != peak->devices[rank] || snapshot.first->is_peak ||
            time_us > end_us)
            continue;
        double bytes = holdings_bytes(snapshot);
        span.start_us = bytes >= top / 10 ? fmin(span.start_us, time_us) : span.start_us;
        span.until_us = bytes >= 0.9 * top ? end_us : is_high ? time_us - 1 : span.until_us;
        is_high = bytes >= 0.9 * top;
    }
    return span;
}

static struct sheet build(const struct analysis *analysis)
{
    size_t ranks = analysis->job.rank_count + 1ULL;
    AUTO(memory_peak_free)
    struct memory_peak peak = {.ranks = alloc_zeroed(ranks, sizeof *peak.ranks),
                               .devices = alloc_zeroed(ranks, sizeof *peak.devices),
                               .scale = 1};
    find_peaks(analysis, &peak);
    AUTO(sheet_free) struct sheet refusals = query_run(analysis, &refusals_table);
    const struct refusal_row *refusal = refusal_fatal(&refusals);
    double end_us = timeline_end_us(&analysis->timeline);
    if (refusal && refusal->gpu) {
        end_us = (double)analysis->job.ranks[refusal->rank].offset_us + 1e6 * refusal->time_s + 1;
        peak.devices[refusal->rank] = refusal->device;
        AUTO(alloc_free) struct holdings *then = memory_snapshots_at(analysis, peak.devices, end_us);
        peak.ranks[refusal->rank] = then[refusal->rank];
    }
    for (size_t id = 1; id < ranks; id++)
        peak.bytes += holdings_bytes(peak.ranks[id]);
    struct sheet sheet = memory_lines_at(analysis, &peak, span_of_growth(analysis, &peak, end_us));
    SHEET_EACH (memory_row, row, &sheet)
        if (row->is_cached)
            sheet.caveat =
                "The framework caches GPU memory, so these are the lines that made its cache grow.";
    return sheet;
}

const struct table_spec gpu_memory_table = {
    "memory_lines", .build = build, .within = &gpu_totals_table,
    .views = {{"gpu-memory",
               "which of your lines held the GPUs' memory at its peak",
               {{"resident_bytes", "percent", "growth_bytes_per_s", "rank_min_bytes", "rank_max_bytes",
                 "max_rank", "file", "held_by"}},
               "No GPU memory was seen to be allocated."}},
    .page = {"GPU", "GPU memory at its peak"}};
