#include "analysis/gpu/devices.h"
#include "analysis/query/query.h"
#include "core/alloc.h"
#include "output/html/charts.h"

static void put_activities(struct page *page, const struct charted *charted)
{
    static const char *const keys[WALL_USES] = {"computing", "mpi", "gpu_wait", "io", "starved", "waiting"};
    uint32_t count = bins_count(charted->steps), ranks = charted->steps->analysis->job.rank_count;
    put_key(page, "activities_us");
    buffer_text(&page->text, "{");
    for (int use = 0; use < WALL_USES; use++) {
        AUTO(alloc_free) double *means_us = alloc_zeroed(count, sizeof *means_us);
        for (size_t i = count; i < (size_t)count * (ranks + 1); i++)
            means_us[i % count] += charted->splits[i].us[use] / ranks;
        put_integers(page, keys[use], means_us, count);
    }
    buffer_text(&page->text, "}");
}

static void put_usage(struct page *page, const struct bins *bins)
{
    enum { CPU, MEMORY, READ, WRITTEN, MEASURES };
    static const char *const keys[MEASURES] = {"cpu_us", "memory_bytes", "read_bytes", "written_bytes"};
    const struct table *timeline = &bins->analysis->timeline;
    size_t count = bins_count(bins);
    AUTO(alloc_free) double *values = alloc_zeroed(MEASURES * count, sizeof *values);
    for (size_t i = 0; i < MEASURES * count; i++)
        values[i] = i / count == MEMORY || !timeline->count ? NAN : 0;
    TABLE_EACH (const struct slice, slice, timeline) {
        double *bin = values + bins->of_slice[table_index(timeline, slice)];
        bin[CPU * count] += slice->usage.user_us + slice->usage.system_us;
        bin[MEMORY * count] = fmax(bin[MEMORY * count], cell_nonzero(slice->memory_max_bytes).number);
        bin[READ * count] += slice->usage.read_bytes;
        bin[WRITTEN * count] += slice->usage.written_bytes;
    }
    for (size_t measure = 0; measure < MEASURES; measure++)
        put_integers(page, keys[measure], values + measure * count, count);
}

// The mean over time and devices, of the job's own figure where it is known and else of the whole device's.
static void put_gpu_mean(struct page *page, const struct bins *bins, const struct sheet *readings,
                         const char *key, enum gpu_gauge gauge)
{
    uint32_t count = bins_count(bins);
    AUTO(alloc_free) double *means = alloc_zeroed(count, sizeof *means);
    AUTO(alloc_free) double *weights = alloc_zeroed(count, sizeof *weights);
    SHEET_EACH (gpu_reading_row, row, readings) {
        double value = gauge == GAUGE_USE ? row->job_busy_percent : row->job_memory_bytes,
               end_us = 1e6 * row->time_s;
        value = isnan(value) ? row->gauges[gauge] : value;
        if (isnan(value))
            continue;
        for (struct overlap part = overlaps_of(bins, end_us - 1e6 * row->span_s, end_us);
             overlap_next(&part);) {
            means[part.bin] += value * part.time_us;
            weights[part.bin] += part.time_us;
        }
    }
    for (uint32_t bin = 0; bin < count; bin++)
        means[bin] /= cell_nonzero(weights[bin]).number;
    put_integers(page, key, means, count);
}

void put_timelines(struct page *page, const struct charted *charted)
{
    const struct bins *bins = charted->bins;
    put_key(page, "timelines");
    buffer_text(&page->text, "{");
    put_integers(page, "edges_us", bins->edges_us.items, bins->edges_us.count);
    put_integers(page, "step_edges_us", charted->steps->edges_us.items, charted->steps->edges_us.count);
    put_activities(page, charted);
    put_usage(page, bins);
    AUTO(sheet_free) struct sheet readings = query_run(bins->analysis, &gpu_timeline_table);
    put_gpu_mean(page, bins, &readings, "gpu_percent", GAUGE_USE);
    put_gpu_mean(page, bins, &readings, "gpu_memory_bytes", GAUGE_MEMORY);
    buffer_text(&page->text, "}");
}
