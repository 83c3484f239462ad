// The readings of GPUs, as devices.h declares them.
#include "analysis/gpu/devices.h"
#include "analysis/gpu/host.h"
#include "analysis/gpu/stretches.h"
#include "analysis/query/query.h"
#include "core/alloc.h"

static void emit(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    AUTO(sheet_free) struct sheet devices = query_run(analysis, &gpu_devices_table);
    AUTO(alloc_free)
    const struct gpu_row **by_uuid =
        alloc_zeroed(profile_count(query->profile, ROW_STRING), sizeof(struct gpu_row *));
    SHEET_EACH (gpu_row, device, &devices)
        by_uuid[device->key] = device;
    AUTO(vec_free) gpu_stretches busy = gpu_stretches_find(analysis);
    TABLE_EACH (const struct gpu_reading, reading, &query->profile->tables[ROW_GPU_READING]) {
        const struct gpu_row *device = by_uuid[reading->uuid];
        struct when when = when_until(analysis, reading->rank, reading->time_us, reading->span_us);
        if (!device || !reading->polls || stretch_share(analysis, when) < 0.5)
            continue;
        double busy_us =
            gpu_busy_us_within(&busy, (struct gpu_stretch){reading->uuid, when.start_us, when.end_us});
        bool knows_owners = reading->known & GPU_KNOWS_OWNERS;
        *(struct gpu_reading_row *)query_append(query) = (struct gpu_reading_row){
            when.end_us / 1e6,
            (double)reading->span_us / 1e6,
            device->number,
            device->host,
            device->uuid,
            sheet_keep(&query->sheet, gpu_throttle_words(reading->throttle_reasons)).text,
            {gpu_gauge_of(reading, GAUGE_USE).mean, gpu_gauge_of(reading, GAUGE_MEMORY).mean,
             gpu_gauge_of(reading, GAUGE_POWER).mean},
            .job_busy_percent =
                cell_percent(device->flags & GPU_TRACED ? busy_us : NAN, (double)reading->span_us).number,
            .job_memory_bytes = knows_owners ? 1024 * (double)reading->job_memory_kib : NAN,
            .other_processes =
                knows_owners || reading->other_processes ? (double)reading->other_processes : NAN,
        };
    }
}

static const struct field fields[] = {
    COLUMN(gpu_reading_row, time_s, FIELD_SECONDS, "until s"),
    COLUMN(gpu_reading_row, span_s, FIELD_SECONDS),
    COLUMN(gpu_reading_row, host, FIELD_TEXT),
    COLUMN(gpu_reading_row, number, FIELD_INTEGER, "GPU"),
    COLUMN(gpu_reading_row, uuid, FIELD_TEXT),
    {"utilisation_percent", FIELD_PERCENT, "use", .cell = CELL(gpu_reading_row, gauges[GAUGE_USE])},
    COLUMN(gpu_reading_row, job_busy_percent, FIELD_PERCENT, "job's"),
    {"memory_bytes", FIELD_BYTES, "memory", .cell = CELL(gpu_reading_row, gauges[GAUGE_MEMORY])},
    COLUMN(gpu_reading_row, job_memory_bytes, FIELD_BYTES, "job's"),
    {"power_w", FIELD_INTEGER, "W", .cell = CELL(gpu_reading_row, gauges[GAUGE_POWER])},
    COLUMN(gpu_reading_row, throttled_by, FIELD_TEXT, "throttled by"),
    COLUMN(gpu_reading_row, other_processes, FIELD_INTEGER, "others"),
    {0},
};

const struct table_spec gpu_timeline_table = {
    "timeline",
    fields,
    sizeof(struct gpu_reading_row),
    .emit = emit,
    .within = &gpu_totals_table,
    .views = {{"gpu-timeline",
               "each GPU's use, memory and power over time",
               {{"time_s", "host", "number", "utilisation_percent", "job_busy_percent", "memory_bytes",
                 "job_memory_bytes", "power_w", "other_processes", "throttled_by"}},
               "No GPU was seen.",
               .is_unlimited = true}}};

struct curve gpu_curve(const struct bins *bins, const struct sheet *timeline, const char *uuid,
                       enum gpu_gauge gauge)
{
    struct curve curve = curve_new(bins, CURVE_MEAN, 1);
    SHEET_EACH (gpu_reading_row, row, timeline) {
        double own = uuid || gauge == GAUGE_POWER ? NAN
                     : gauge == GAUGE_USE         ? row->job_busy_percent
                                                  : row->job_memory_bytes;
        if (!uuid || row->uuid == uuid)
            curve_add(&curve, 0, (struct when){1e6 * (row->time_s - row->span_s), 1e6 * row->time_s},
                      isnan(own) ? row->gauges[gauge] : own);
    }
    return curve;
}

void gpu_trend(const struct analysis *analysis, const struct sheet *timeline, const char *uuid,
               enum gpu_gauge gauge, double *values, size_t count)
{
    if (!count)
        return;
    double start_us = analysis->stretch.start_us;
    AUTO(bins_free) struct bins bins = bins_even(analysis, start_us, start_us + analysis->job.wall_us, count);
    curve_take(gpu_curve(&bins, timeline, uuid, gauge), values);
}
