// Who held the host's memory at the job's peak, or at the peak of the stretch.
#pragma once

#include "analysis/analysis.h"
#include "profile/holdings.h"

struct memory_peak {
    double bytes;           // the Memory figure's highest; NaN if unknown
    double time_us;         // on the clock of the first rank
    struct holdings *ranks; // by id
    double scale;           // by which the rows' bytes are multiplied, so that they do not exceed `bytes`
    double unseen_bytes;    // what they then lack of it
    bool has_rows;
    uint32_t *devices; // by rank, as in struct holding; null for the host
};

struct memory_peak memory_peak_find(const struct analysis *analysis);
struct memory_peak memory_peak_within(const struct analysis *analysis, struct when when);
void memory_peak_free(struct memory_peak *peak);

#define MEMORY_PEAK_EACH(row, peak, analysis)                              \
    for (uint32_t rank_ = 1; rank_ <= (analysis)->job.rank_count; rank_++) \
        HOLDINGS_EACH (row, (peak)->ranks[rank_])

static inline double memory_peak_bytes(const struct memory_peak *peak, const struct holding *row)
{
    return 1024 * (double)row->resident_kib * peak->scale;
}

// On the first rank's clock.
double memory_time_us(const struct analysis *analysis, const struct holding *row);

// By rank id, the latest snapshot of those devices, or of the host, at a moment on the first rank's clock.
// The caller frees it.
struct holdings *memory_snapshots_at(const struct analysis *analysis, const uint32_t *devices,
                                     double time_us);

// Whether the job used enough, for its ranks or its limit, that its user would want to know where.
bool memory_matters(const struct analysis *analysis);
