#include "analysis/gpu/stretches.h"

#include "base/clock.h"

static int by_device_and_end(const void *left, const void *right)
{
    const struct gpu_stretch *a = left, *b = right;
    return a->uuid != b->uuid ? COMPARE(a->uuid, b->uuid) : COMPARE(a->end_us, b->end_us);
}

gpu_stretches gpu_stretches_find(const struct analysis *analysis)
{
    gpu_stretches all = {0};
    TABLE_EACH (const struct gpu_busy, row, &analysis->profile->tables[ROW_GPU_BUSY]) {
        double end_us = (double)analysis->job.ranks[row->rank].offset_us + (double)row->time_us;
        VEC_PUSH(&all, (struct gpu_stretch){row->uuid, end_us - (double)row->span_us, end_us,
                                            (double)row->busy_ns / NS_PER_US});
    }
    VEC_SORT(&all, by_device_and_end);
    return all;
}

static size_t first_that_ends_after(const gpu_stretches *all, uint32_t uuid, double time_us)
{
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_device_and_end(&all->items[middle], &(struct gpu_stretch){uuid, .end_us = time_us}) > 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static double sum_within(const gpu_stretches *all, struct gpu_stretch window, bool only_busy)
{
    double busy_us = 0;
    for (size_t i = first_that_ends_after(all, window.uuid, window.start_us);
         i < all->count && all->items[i].uuid == window.uuid && all->items[i].start_us < window.end_us; i++) {
        const struct gpu_stretch *each = &all->items[i];
        double overlap_us = fmin(each->end_us, window.end_us) - fmax(each->start_us, window.start_us);
        busy_us += overlap_us * (only_busy ? each->busy_us / fmax(each->end_us - each->start_us, 1) : 1);
    }
    return fmin(busy_us, window.end_us - window.start_us);
}

double gpu_busy_us_within(const gpu_stretches *all, struct gpu_stretch window)
{
    return sum_within(all, window, true);
}

double gpu_covered_us_within(const gpu_stretches *all, struct gpu_stretch window)
{
    return sum_within(all, window, false);
}

// There must be that much work from `stretch` on.
static double time_when_done_us(const struct gpu_stretch *stretch, double busy_us)
{
    for (; busy_us > stretch->busy_us; stretch++)
        busy_us -= stretch->busy_us;
    return stretch->start_us + (stretch->end_us - stretch->start_us) * busy_us / stretch->busy_us;
}

struct gpu_stretch gpu_steady_stretch(const gpu_stretches *all, uint32_t uuid)
{
    static const double margin = 0.05;
    size_t first = first_that_ends_after(all, uuid, -INFINITY);
    double busy_us = 0;
    for (size_t i = first; i < all->count && all->items[i].uuid == uuid; i++)
        busy_us += all->items[i].busy_us;
    if (busy_us == 0)
        return (struct gpu_stretch){uuid};
    return (struct gpu_stretch){uuid, time_when_done_us(&all->items[first], margin * busy_us),
                                time_when_done_us(&all->items[first], (1 - margin) * busy_us),
                                (1 - 2 * margin) * busy_us};
}
