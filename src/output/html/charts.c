#include "output/html/charts.h"

#include "analysis/charts/ranks.h"
#include "analysis/gpu/devices.h"
#include "analysis/query/query.h"
#include "core/alloc.h"

// This and the next free what they put.
static void put_curve(struct page *page, const char *key, struct curve curve, size_t rows)
{
    put_integers(page, key, curve.values, rows * bins_count(curve.bins));
    curve_free(&curve);
}

static void put_heat(struct page *page, const char *key, struct heat heat)
{
    put_key(page, key);
    buffer_format(&page->text, "{\"group\":%u,\"bins\":%u", heat.group, bins_count(heat.curve.bins));
    free(heat.row_of);
    put_curve(page, "values", heat.curve, heat.rows);
    buffer_text(&page->text, "}");
}

static void put_timelines(struct page *page, const struct bins *bins, const struct bins *steps,
                          const struct wall_split *splits)
{
    static const char *const uses[WALL_USES] = {"computing", "mpi", "gpu_wait", "io", "starved", "waiting"};
    buffer_text(&page->text, ",\"timelines\":{\"activities_us\":{");
    for (enum wall_use use = 0; use < WALL_USES; use++)
        put_curve(page, uses[use], curve_of_use(steps, splits, use), 1);
    buffer_text(&page->text, "}");
    put_integers(page, "edges_us", bins->edges_us.items, bins->edges_us.count);
    put_integers(page, "step_edges_us", steps->edges_us.items, steps->edges_us.count);
    put_curve(page, "cpu_us", curve_of_job(bins, JOB_CPU_TIME), 1);
    put_curve(page, "memory_bytes", curve_of_job(bins, JOB_MEMORY), 1);
    put_curve(page, "read_bytes", curve_of_job(bins, JOB_READ), 1);
    put_curve(page, "written_bytes", curve_of_job(bins, JOB_WRITTEN), 1);
    AUTO(sheet_free) struct sheet readings = query_run(bins->analysis, &gpu_timeline_table);
    put_curve(page, "gpu_percent", gpu_curve(bins, &readings, NULL, GAUGE_USE), 1);
    put_curve(page, "gpu_memory_bytes", gpu_curve(bins, &readings, NULL, GAUGE_MEMORY), 1);
    buffer_text(&page->text, "}");
}

static void put_rank_numbers(struct page *page, const struct analysis *analysis)
{
    AUTO(alloc_free) uint32_t *ids = ranks_in_order(analysis);
    put_key(page, "rank_numbers");
    buffer_text(&page->text, "[");
    for (uint32_t i = 0, before = 0; i < analysis->job.rank_count; i++)
        put_change(page, &before, profile_rank(analysis->profile, ids[i])->number);
    buffer_text(&page->text, "]");
}

void put_charts(struct page *page, const struct bins *steps)
{
    const struct analysis *analysis = steps->analysis;
    AUTO(bins_free) struct bins bins = bins_new(analysis, MOST_STEPS);
    AUTO(alloc_free) struct wall_split *splits = wall_splits_measure(steps);
    put_timelines(page, &bins, steps, splits);
    put_rank_numbers(page, analysis);
    if (analysis->job.rank_count < 2)
        return;
    buffer_text(&page->text, ",\"heat\":{");
    put_heat(page, "mpi_percent",
             analysis->profile->is_folded ? heat_of_readings(&bins, HEAT_MPI)
                                          : heat_of_use(steps, splits, WALL_MPI));
    put_heat(page, "computing_percent", heat_of_use(steps, splits, WALL_COMPUTING));
    put_heat(page, "cpu_percent", heat_of_readings(&bins, HEAT_CPU));
    put_heat(page, "memory_mib", heat_of_readings(&bins, HEAT_MEMORY));
    buffer_text(&page->text, "}");
}
