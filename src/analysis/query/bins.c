#include "analysis/query/bins.h"

#include "analysis/analysis.h"
#include "core/alloc.h"
#include "profile/fold.h"

#include <float.h>

struct bins bins_new(const struct analysis *analysis, uint32_t most)
{
    const struct table *timeline = &analysis->timeline;
    struct bins bins = {analysis, .of_slice = alloc_zeroed(timeline->count + 1, sizeof *bins.of_slice)};
    double end_us = fmax(1, fmax(timeline_end_us(timeline), analysis->job.wall_us));
    double least_us = end_us / most;
    VEC_PUSH(&bins.edges_us, 0);
    for (uint32_t i = 0; i < timeline->count; i++) {
        bins.of_slice[i] = bins_count(&bins);
        double edge_us = ((const struct slice *)table_row(timeline, i))->end_us;
        double span_us = edge_us - bins.edges_us.items[bins_count(&bins)];
        VEC_PUSH(&bins.slice_ends_us, edge_us);
        // A last slice that is only a sliver would have wild rates, so it joins the bin before it.
        if (i + 1 < timeline->count && span_us >= least_us && end_us - edge_us >= fmax(least_us, span_us / 4))
            VEC_PUSH(&bins.edges_us, edge_us);
    }
    VEC_PUSH(&bins.edges_us, end_us);
    return bins;
}

// Ranks do not start together, so a step goes with that step of the longest rank which has its middle. A bin
// ends with the last slice that ends in a step, which may be well before the step does.
static void place_steps(struct bins *bins, double longest_offset_us)
{
    const struct totals *job = &bins->analysis->job;
    uint32_t steps = bins->analysis->profile->most_steps;
    double step_us = ldexp(1, (int)bins->step_bits);
    uint32_t *bin = bins->of_step = alloc_zeroed((job->rank_count + 1ULL) * steps, sizeof *bin);
    for (const struct rank_span *rank = job->ranks; rank <= job->ranks + job->rank_count; rank++) {
        for (uint32_t step = 0; step < steps; step++) {
            double end_us = fmin((step + 1) * step_us, (double)rank->wall_us);
            double middle_us = (double)rank->offset_us + (step * step_us + end_us) / 2;
            double start_us = longest_offset_us + floor((middle_us - longest_offset_us) / step_us) * step_us;
            *bin++ = bin_at(bins, start_us);
        }
    }
}

// The timeline has the slices of the longest rank, and a bin ends where one of that rank's steps does.
struct bins bins_of_steps(const struct analysis *analysis, uint32_t most)
{
    const struct profile *profile = analysis->profile;
    if (!profile->is_folded || !profile->most_steps)
        return bins_new(analysis, profile->is_folded ? 1 : most);
    const struct reading *last = &(struct reading){0};
    TABLE_EACH (const struct reading, reading, &profile->tables[ROW_READING])
        last = reading->time_us > last->time_us ? reading : last;
    AUTO(bins_free) struct bins fine = bins_new(analysis, most);
    struct bins steps = {analysis, .step_bits = fold_step_bits(last->time_us, profile->most_steps)};
    double offset_us = (double)analysis->job.ranks[last->rank].offset_us,
           step_us = ldexp(1, (int)steps.step_bits);
    VEC_PUSH(&steps.edges_us, 0);
    for (uint32_t bin = 1; bin < bins_count(&fine); bin++) {
        const double *edge_us = &fine.edges_us.items[bin];
        double step = floor((edge_us[0] - offset_us) / step_us);
        if (edge_us[0] > offset_us && floor((edge_us[1] - offset_us) / step_us) > step)
            VEC_PUSH(&steps.edges_us, *edge_us);
    }
    VEC_PUSH(&steps.edges_us, fine.edges_us.items[bins_count(&fine)]);
    place_steps(&steps, offset_us);
    return steps;
}

void bins_free(struct bins *bins)
{
    vec_free(&bins->edges_us);
    vec_free(&bins->slice_ends_us);
    alloc_free(&bins->of_slice);
    alloc_free(&bins->of_step);
}

// Ranks do not end their slices together, so a row goes with the slice whose end is nearest.
uint32_t bin_of_row(const struct bins *bins, uint32_t rank, uint64_t time_us)
{
    uint64_t steps = bins->analysis->profile->most_steps;
    if (bins->of_step)
        return bins->of_step[rank * steps + MIN(time_us >> bins->step_bits, steps - 1)];
    const double *ends_us = bins->slice_ends_us.items;
    double at_us = (double)bins->analysis->job.ranks[rank].offset_us + (double)time_us;
    uint32_t low = 0, high = (uint32_t)MAX(bins->slice_ends_us.count, 1) - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (2 * at_us <= ends_us[middle] + ends_us[middle + 1])
            high = middle;
        else
            low = middle + 1;
    }
    return bins->of_slice[low];
}

uint32_t bin_of_thread_row(const struct bins *bins, uint32_t thread, uint64_t time_us)
{
    return bin_of_row(bins, rank_of_thread(bins->analysis->profile, thread), time_us);
}

uint32_t bin_at(const struct bins *bins, double time_us)
{
    const double *edges_us = bins->edges_us.items;
    uint32_t low = 0, high = bins_count(bins) - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (edges_us[middle + 1] > time_us)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct overlap overlaps_of(const struct bins *bins, struct when when)
{
    double start_us = MAX(bins->edges_us.items[0], when.start_us),
           end_us = MIN(when.end_us, bins->edges_us.items[bins_count(bins)]);
    return (struct overlap){bin_at(bins, start_us), 0, 0, bins, start_us, end_us, end_us - start_us};
}

bool overlap_next(struct overlap *part)
{
    if (part->fraction > 0 && !(part->start_us < part->end_us))
        return false;
    if (!(part->whole_us > 0)) {
        part->fraction = 1;
        return true;
    }
    part->bin += part->fraction > 0;
    double until_us = MIN(part->end_us, part->bins->edges_us.items[part->bin + 1]);
    part->time_us = until_us - part->start_us;
    part->fraction = fmax(part->time_us / part->whole_us, DBL_MIN);
    part->start_us = until_us;
    return true;
}

struct bins bins_even(const struct analysis *analysis, double start_us, double end_us, size_t count)
{
    struct bins bins = {analysis};
    for (size_t edge = 0; edge <= count; edge++)
        VEC_PUSH(&bins.edges_us, start_us + (end_us - start_us) * (double)edge / (double)count);
    return bins;
}
