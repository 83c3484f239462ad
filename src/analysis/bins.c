#include "analysis/bins.h"

#include "core/alloc.h"

static double slice_end_us(const struct table *timeline, uint32_t index)
{
    return ((const struct slice *)table_row(timeline, index))->end_us;
}

struct bins bins_new(const struct analysis *analysis, uint32_t most)
{
    const struct table *timeline = &analysis->timeline;
    struct bins bins = {analysis, .of_slice = alloc_zeroed(timeline->count + 1, sizeof *bins.of_slice)};
    double end_us = fmax(1, fmax(timeline_end_us(timeline), analysis->job.wall_us));
    double least_us = end_us / most;
    VEC_PUSH(&bins.edges_us, 0);
    for (uint32_t i = 0; i < timeline->count; i++) {
        bins.of_slice[i] = bins_count(&bins);
        double edge_us = slice_end_us(timeline, i),
               span_us = edge_us - bins.edges_us.items[bins_count(&bins)];
        // A last slice that is only a sliver would have wild rates, so it joins the bin before it.
        if (i + 1 < timeline->count && span_us >= least_us && end_us - edge_us >= fmax(least_us, span_us / 4))
            VEC_PUSH(&bins.edges_us, edge_us);
    }
    VEC_PUSH(&bins.edges_us, end_us);
    return bins;
}

void bins_free(struct bins *bins)
{
    vec_free(&bins->edges_us);
    alloc_free(&bins->of_slice);
}

// Ranks do not end their slices together, so a row goes with the slice whose end is nearest.
uint32_t bin_of_row(const struct bins *bins, uint32_t rank, uint64_t time_us)
{
    const struct table *timeline = &bins->analysis->timeline;
    double at_us = (double)bins->analysis->job.ranks[rank].offset_us + (double)time_us;
    uint32_t low = 0, high = timeline->count ? timeline->count - 1 : 0;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (2 * at_us <= slice_end_us(timeline, middle) + slice_end_us(timeline, middle + 1))
            high = middle;
        else
            low = middle + 1;
    }
    return bins->of_slice[low];
}

struct overlap overlaps_of(const struct bins *bins, double start_us, double end_us)
{
    const double *edges_us = bins->edges_us.items;
    uint32_t low = 0, high = bins_count(bins) - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (edges_us[middle + 1] > start_us)
            high = middle;
        else
            low = middle + 1;
    }
    return (struct overlap){low, 0, bins, fmax(0, start_us), fmin(end_us, edges_us[bins_count(bins)])};
}

bool overlap_next(struct overlap *overlap)
{
    if (overlap->start_us >= overlap->end_us)
        return false;
    overlap->bin += overlap->time_us > 0;
    double until_us = fmin(overlap->end_us, overlap->bins->edges_us.items[overlap->bin + 1]);
    overlap->time_us = until_us - overlap->start_us;
    overlap->start_us = until_us;
    return true;
}
