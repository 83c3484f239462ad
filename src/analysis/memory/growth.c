// Each line is read at a few moments of the run's second half. It grows if it rose at every step of that
// half, or of the last quarter; in a job that failed, also if it was taking more up to the end. A block that
// is only being filled does not: its line allocates nothing more. Nor does garbage, which is collected now
// and then.
#include "analysis/memory/growth.h"

#include "core/alloc.h"

enum { MOMENTS = 17, STEPS = 4 };

static const double least_run_us = 500e3, least_share = 0.03, least_gain_bytes = 8 << 20;
static const double longest_poll_us = 300e3; // a shorter step may have no snapshot of its own

struct levels {
    double resident[MOMENTS], allocated[MOMENTS];
};

// The end of the last slice near the peak. A process takes a while to give its memory back as it ends.
struct growth_span growth_span_of_host(const struct analysis *analysis)
{
    struct growth_span span = {analysis->stretch.is_part ? analysis->stretch.start_us : 0, 0,
                               timeline_end_us(&analysis->timeline)};
    double peak_bytes = 0;
    TABLE_EACH (const struct slice, slice, &analysis->timeline) {
        peak_bytes = fmax(peak_bytes, slice->memory_max_bytes);
        span.until_us = slice->memory_max_bytes >= 0.9 * peak_bytes ? slice->end_us : span.until_us;
    }
    return span;
}

// 0 unless it grew.
static double rate_over(const struct levels *levels, const double *times_us, int stride, double step_us,
                        double least_bytes)
{
    int first = MOMENTS - 1 - STEPS * stride, last = MOMENTS - 1;
    double gain = levels->resident[last] - levels->resident[first];
    if (gain < fmax(least_bytes, least_gain_bytes) || times_us[last] <= times_us[first] ||
        (levels->allocated[last] > 0 && levels->allocated[last] - levels->allocated[first] < gain / 2))
        return 0;
    int rises = 0;
    for (int i = first; i < last; i += stride) {
        bool has_risen = levels->resident[i + stride] - levels->resident[i] >= gain / STEPS / 4;
        if (!has_risen && (times_us[i + stride] > times_us[i] || step_us > longest_poll_us))
            return 0;
        rises += has_risen;
    }
    if (rises < STEPS - 1)
        return 0;
    return round(gain / (times_us[last] - times_us[first]) * 1e6);
}

// A job can be killed soon after a line begins to grow, when there have been few snapshots of it.
static double rate_until_failure(const struct levels *levels, const double *times_us, double least_bytes)
{
    int last = MOMENTS - 1, first = last, rises = 0;
    const double *taken = levels->allocated[last] > 0 ? levels->allocated : levels->resident;
    double gain = levels->resident[last] - levels->resident[0];
    for (int i = last - 1; i >= 0; i--)
        if (taken[i + 1] - taken[i] >= gain / STEPS / 4) {
            first = i;
            rises++;
        }
    gain = levels->resident[last] - levels->resident[first];
    int recent = MAX((first + last) / 2, last - MOMENTS / 2);
    if (gain < fmax(least_bytes, least_gain_bytes) || rises < STEPS - 1 ||
        taken[last] - taken[recent] < gain / 4)
        return 0;
    return round(gain / (times_us[last] - times_us[first]) * 1e6);
}

static bool gave_most_back(const struct levels *levels)
{
    double most = 0;
    for (int i = 0; i < MOMENTS; i++) {
        most = fmax(most, levels->resident[i]);
        if (most - levels->resident[i] > fmax(most / 2, least_gain_bytes))
            return true;
    }
    return false;
}

void growth_find(const struct analysis *analysis, const struct memory_peak *peak, struct growth_span span,
                 struct table *rows,
                 struct memory_row *(*row_of)(void *context, const struct holding *holding), void *context)
{
    double until_us = span.until_us, span_us = until_us - span.start_us;
    if (!(span_us >= least_run_us) || span_us < 0.75 * (span.end_us - span.start_us))
        return;
    AUTO(alloc_free) struct levels *levels = alloc_zeroed(rows->count + 1ULL, sizeof *levels);
    double times_us[MOMENTS] = {0};
    for (int moment = 0; moment < MOMENTS; moment++) {
        double time_us = until_us - span_us * (MOMENTS - 1 - moment) / (2 * (MOMENTS - 1));
        AUTO(alloc_free) struct holdings *ranks = memory_snapshots_at(analysis, peak->devices, time_us);
        for (uint32_t id = 1; id <= analysis->job.rank_count; id++)
            HOLDINGS_EACH (holding, ranks[id]) {
                const struct memory_row *row = row_of(context, holding);
                struct levels *sum = &levels[row ? table_index(rows, row) : rows->count];
                sum->resident[moment] += 1024 * (double)holding->resident_kib;
                sum->allocated[moment] += 1024 * (double)holding->allocated_kib;
                times_us[moment] =
                    fmax(times_us[moment], (double)(analysis->job.ranks[id].offset_us + holding->time_us));
            }
    }
    TABLE_EACH (struct memory_row, row, rows) {
        if (row->key.kind == HOLDING_CODE || row->key.kind == HOLDING_FILE) // the kernel can drop those pages
            continue;
        const struct levels *own = &levels[table_index(rows, row)];
        if (gave_most_back(own))
            continue;
        for (int stride = (MOMENTS - 1) / STEPS; stride > 1 && row->growth_bytes_per_s == 0; stride /= 2)
            row->growth_bytes_per_s = rate_over(own, times_us, stride, span_us * stride / (2 * (MOMENTS - 1)),
                                                least_share * peak->bytes);
        if (row->growth_bytes_per_s == 0 && !totals_succeeded(&analysis->job))
            row->growth_bytes_per_s = rate_until_failure(own, times_us, least_share * peak->bytes);
    }
}
