#include "analysis/job/timeline.h"

#include "base/clock.h"
#include "core/alloc.h"

static uint32_t longest_rank(const struct totals *job)
{
    uint32_t longest = 0;
    for (uint32_t id = 1; id <= job->rank_count; id++)
        if (job->ranks[id].wall_us > job->ranks[longest].wall_us)
            longest = id;
    return longest;
}

static void add_slice(struct table *timeline, double start_us, double end_us)
{
    start_us = fmax(start_us, timeline_end_us(timeline));
    if (end_us > start_us)
        table_append(timeline, &(struct slice){.start_us = start_us, .end_us = end_us});
}

static void lay_slices(struct table *timeline, const struct profile *profile, const struct totals *job)
{
    uint32_t longest = longest_rank(job);
    double offset_us = (double)job->ranks[longest].offset_us;
    double last_us = 0;
    add_slice(timeline, 0, offset_us);
    TABLE_EACH (const struct reading, reading, &profile->tables[ROW_READING]) {
        double end_us = (double)job->ranks[reading->rank].offset_us + (double)reading->time_us;
        last_us = fmax(last_us, end_us);
        if (reading->rank == longest)
            add_slice(timeline, fmax(offset_us, end_us - (double)reading->span_us), end_us);
    }
    add_slice(timeline, 0, last_us);
}

static uint32_t first_slice_after(const struct table *timeline, double time_us)
{
    uint32_t low = 0, high = timeline->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (((const struct slice *)table_row(timeline, middle))->end_us > time_us)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void share_out(struct table *timeline, const struct reading *reading, double start_us, double end_us)
{
    struct usage usage = usage_of_reading(reading);
    for (uint32_t i = first_slice_after(timeline, start_us); i < timeline->count; i++) {
        struct slice *slice = table_row(timeline, i);
        double overlap_us = fmin(end_us, slice->end_us) - fmax(start_us, slice->start_us);
        if (overlap_us <= 0)
            break;
        usage_add(&slice->usage, &usage, overlap_us / (end_us - start_us));
        double presence = overlap_us / slice_span_us(slice);
        slice->memory_min_bytes += presence * 1024 * (double)reading->memory_min_kib;
        slice->memory_mean_bytes += presence * 1024 * (double)reading->memory_mean_kib;
        slice->memory_max_bytes += presence * 1024 * (double)reading->memory_max_kib;
        *(reading->memory_max_kib ? &slice->ranks_read : &slice->ranks_unread) += presence;
        slice->threads += presence * reading->threads;
        slice->machine_used_bytes = fmax(slice->machine_used_bytes, 1024 * (double)reading->machine_used_kib);
    }
}

struct table timeline_merge(const struct profile *profile, const struct totals *job)
{
    struct table timeline = {.row_size = sizeof(struct slice)};
    lay_slices(&timeline, profile, job);

    // No time of a rank counts twice, which also bounds the work on a damaged profile.
    AUTO(alloc_free) uint64_t *reached_us = alloc_zeroed(job->rank_count + 1, sizeof *reached_us);
    TABLE_EACH (const struct reading, reading, &profile->tables[ROW_READING]) {
        uint64_t start_us = MAX(reached_us[reading->rank], since(reading->span_us, reading->time_us));
        double offset_us = (double)job->ranks[reading->rank].offset_us;
        share_out(&timeline, reading, offset_us + (double)start_us, offset_us + (double)reading->time_us);
        reached_us[reading->rank] = MAX(start_us, reading->time_us);
    }
    // As ranks end, a slice may have only a sliver of one reading with memory. That is not the job's.
    TABLE_EACH (struct slice, slice, &timeline)
        if (slice->ranks_read < fmin(slice->ranks_unread, 0.99))
            slice->memory_min_bytes = slice->memory_mean_bytes = slice->memory_max_bytes = 0;
    return timeline;
}
