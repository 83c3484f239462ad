#include "analysis/gpu/devices.h"

#include "analysis/gpu/host.h"
#include "analysis/query/query.h"
#include "core/buffer.h"
#include "hardware/nvidia/nvml.h"

struct range gpu_gauge_of(const struct gpu_reading *reading, enum gpu_gauge gauge)
{
    if (gauge == GAUGE_USE && reading->known & GPU_KNOWS_UTILISATION)
        return (struct range){reading->percent_min, reading->permille_mean / 10.0, reading->percent_max};
    if (gauge == GAUGE_MEMORY && reading->known & GPU_KNOWS_MEMORY)
        return (struct range){1024 * (double)reading->memory_min_kib, 1024 * (double)reading->memory_mean_kib,
                              1024 * (double)reading->memory_max_kib};
    if (gauge == GAUGE_POWER && reading->known & GPU_KNOWS_POWER)
        return (struct range){reading->power_min_mw / 1e3, reading->power_mean_mw / 1e3,
                              reading->power_max_mw / 1e3};
    return (struct range){NAN, NAN, NAN};
}

static void add_gauges(struct query *query, struct gpu_row *row, const struct gpu_reading *reading,
                       struct when when)
{
    double span_s = (double)MAX(reading->span_us, 1) / 1e6, share = stretch_share(query->analysis, when);
    for (int gauge = 0; gauge < GPU_GAUGES; gauge++) {
        struct range range = gpu_gauge_of(reading, gauge);
        struct gauge_sums *sums = &row->sums[gauge];
        if (isnan(range.mean))
            continue;
        query_add(query, &sums->product, when, span_s * range.mean / (gauge == GAUGE_USE ? 100 : 1));
        query_add(query, &sums->known_s, when, span_s);
        query_add(query, &row->gauges[gauge].max, when, range.max);
        if (share > 0) {
            spread_add(&sums->spread, range.mean, share * span_s);
            spread_widen(&sums->spread, range.min, range.max);
        }
    }
    row->throttle_reasons |= share > 0 ? reading->throttle_reasons : 0;
}

static void add_effort(struct query *query, struct gpu_row *row, const struct gpu_reading *reading)
{
    struct when when = when_until(query->analysis, reading->rank, reading->time_us, reading->effort_us);
    query_add(query, &row->effort_s, when, (double)reading->effort_us / 1e6);
    for (size_t part = 0; part < GPU_PARTS; part++)
        query_add(query, &row->parts_s[part], when, (double)reading->parts_us[part] / 1e6);
    query_add(query, &row->pcie_bytes, when, 1024 * (double)reading->pcie_kib);
    query_add(query, &row->nvlink_bytes, when, 1024 * (double)reading->nvlink_kib);
}

static void add_reading(struct query *query, struct gpu_row *row, const struct gpu_reading *reading)
{
    struct when when = when_until(query->analysis, reading->rank, reading->time_us, reading->span_us);
    double throttled_s = (double)reading->throttled_us / 1e6;
    add_gauges(query, row, reading, when);
    if (reading->effort_us)
        add_effort(query, row, reading);
    row->known |= reading->known;
    row->read_until_us = fmax(row->read_until_us, when.end_us);
    if (reading->known & GPU_KNOWS_ENERGY)
        query_add(query, &row->energy_j, when, (double)reading->energy_mj / 1e3);
    if (reading->known & GPU_KNOWS_THROTTLING)
        query_add(query, &row->throttled_s, when, throttled_s);
    if (reading->throttle_reasons == THROTTLE_POWER_CAP)
        query_add(query, &row->power_capped_s, when, throttled_s);
    if (reading->known & GPU_KNOWS_CLOCK) {
        query_add(query, &row->clocked_s, when, throttled_s);
        query_add(query, &row->kept_s, when, throttled_s - (double)reading->slowed_us / 1e6);
    }
    if (reading->known & GPU_KNOWS_OWNERS || reading->other_processes)
        query_add(query, &row->other_processes, when, reading->other_processes);
    if (reading->known & GPU_KNOWS_OWNERS && reading->job_memory_kib)
        query_add(query, &row->job_memory_bytes, when, 1024 * (double)reading->job_memory_kib);
}

static void emit(struct query *query)
{
    const struct profile *profile = query->profile;
    TABLE_EACH (const struct gpu, gpu, &profile->tables[ROW_GPU]) {
        struct gpu_row *row = query_row(query, &(uint64_t){gpu->uuid});
        if (!row->gpu) {
            row->host_id = profile_rank(profile, gpu->rank)->host;
            row->first_us = NAN;
            row->sums[GAUGE_USE].spread = row->sums[GAUGE_MEMORY].spread = row->sums[GAUGE_POWER].spread =
                no_spread;
        }
        row->gpu = row->gpu && row->gpu->number && !gpu->number ? row->gpu : gpu;
        row->flags |= gpu->flags;
    }
    TABLE_EACH (const struct gpu_reading, reading, &profile->tables[ROW_GPU_READING]) {
        struct gpu_row *row = table_find(&query->rows, &(uint64_t){reading->uuid});
        if (row)
            add_reading(query, row, reading);
    }
    TABLE_EACH (const struct gpu_busy, busy, &profile->tables[ROW_GPU_BUSY]) {
        struct gpu_row *row = table_find(&query->rows, &(uint64_t){busy->uuid});
        if (!row)
            continue;
        struct when when = when_until(query->analysis, busy->rank, busy->time_us, busy->span_us);
        row->first_us = fmin(row->first_us, when.start_us);
        row->last_us = fmax(row->last_us, when.end_us);
        query_add(query, &row->busy_s, when, (double)busy->busy_ns / 1e9);
        query_add(query, &row->idle_s, when, -(double)busy->busy_ns / 1e9);
    }
    QUERY_EACH (gpu_row, row, query)
        query_add(query, &row->idle_s, (struct when){row->first_us, row->last_us},
                  (row->last_us - row->first_us) / 1e6);
}

char *gpu_throttle_words(uint32_t bits)
{
    static const struct {
        uint32_t bits;
        const char *words;
    } reasons[] = {
        {THROTTLE_POWER_CAP, "its power limit"},
        {THROTTLE_SOFTWARE_THERMAL | THROTTLE_HARDWARE_THERMAL, "heat"},
        {THROTTLE_POWER_BRAKE, "its power supply"},
        {THROTTLE_HARDWARE, "its hardware's protection"},
    };
    // The driver sets the general bit beside either of these.
    if (bits & (THROTTLE_HARDWARE_THERMAL | THROTTLE_POWER_BRAKE))
        bits &= ~(uint32_t)THROTTLE_HARDWARE;
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (bits & reasons[i].bits)
            buffer_format(&text, "%s%s", text.size ? ", " : "", reasons[i].words);
    return text.bytes;
}

// With no probe to tell, strangers on a device might be the job's own processes, under the host's pids.
static double was_used(const struct gpu_row *row)
{
    if (row->flags)
        return (row->flags & GPU_USED) != 0;
    return row->other_processes == 0 ? 0 : NAN;
}

static bool describe(struct query *query, void *untyped)
{
    struct gpu_row *row = untyped;
    row->host = cell_string(query->profile, row->host_id).text;
    row->number = cell_nonzero(row->gpu->number).number - 1;
    row->name = cell_string(query->profile, row->gpu->name).text;
    row->uuid = cell_string(query->profile, (uint32_t)row->key).text;
    row->used = was_used(row);
    row->traced = row->flags & GPU_TRACED;
    const double limits[GPU_GAUGES] = {100, (double)row->gpu->memory_bytes, row->gpu->power_limit_mw / 1e3};
    for (int gauge = 0; gauge < GPU_GAUGES; gauge++) {
        // Readings that all came before the work say nothing of it.
        const struct spread *spread =
            row->read_until_us < row->first_us ? &no_spread : &row->sums[gauge].spread;
        row->gauges[gauge] = (struct range){spread->min, spread->values ? 0 : NAN, spread->max,
                                            spread_sd(spread), cell_nonzero(limits[gauge]).number};
    }
    row->energy_j = row->known & GPU_KNOWS_ENERGY ? row->energy_j : NAN;
    if (!(row->known & GPU_KNOWS_THROTTLING))
        row->throttled_s = row->power_capped_s = NAN;
    row->throttled_by = sheet_keep(&query->sheet, gpu_throttle_words(row->throttle_reasons)).text;
    row->first_work_s = row->first_us / 1e6;
    if (isnan(row->first_us))
        row->busy_s = row->idle_s = NAN;
    return true;
}

static int by_host_and_number(const void *left, const void *right)
{
    const struct gpu_row *a = left, *b = right;
    return COMPARE(a->host_id, b->host_id) ?: COMPARE(a->gpu->number, b->gpu->number) ?: COMPARE(a->key, b->key);
}

// clang-format off
#define GAUGE_COLUMNS(gauge, name, unit, type, mean_title, max_title)                                  \
    {name "_min_" unit, type, NULL, ROLE_OTHER, CELL(gpu_row, gauges[gauge].min)},                     \
    {name "_mean_" unit, type, mean_title, RATIO(gpu_row, sums[gauge].product, sums[gauge].known_s),   \
     .cell = CELL(gpu_row, gauges[gauge].mean)},                                                       \
    {name "_max_" unit, type, max_title, ROLE_PEAK, CELL(gpu_row, gauges[gauge].max)},                 \
    {name "_sd_" unit, type, NULL, ROLE_OTHER, CELL(gpu_row, gauges[gauge].sd)}
#define PART_COLUMN(part, key, title)                                                                  \
    {key, FIELD_PERCENT, title, RATIO(gpu_row, parts_s[part], effort_s), .cell = CELL(gpu_row, percents[part])}
// clang-format on

static const struct field fields[] = {
    COLUMN(gpu_row, host, FIELD_TEXT),
    COLUMN(gpu_row, number, FIELD_INTEGER, "GPU"),
    COLUMN(gpu_row, name, FIELD_TEXT),
    COLUMN(gpu_row, uuid, FIELD_TEXT),
    COLUMN(gpu_row, used, FIELD_FLAG),
    COLUMN(gpu_row, traced, FIELD_FLAG),
    GAUGE_COLUMNS(GAUGE_USE, "utilisation", "percent", FIELD_PERCENT, "use", NULL),
    GAUGE_COLUMNS(GAUGE_MEMORY, "memory", "bytes", FIELD_BYTES, NULL, "memory"),
    {"memory_total_bytes", FIELD_BYTES, "of", .cell = CELL(gpu_row, gauges[GAUGE_MEMORY].limit)},
    GAUGE_COLUMNS(GAUGE_POWER, "power", "w", FIELD_INTEGER, "W", NULL),
    {"power_limit_w", FIELD_INTEGER, .cell = CELL(gpu_row, gauges[GAUGE_POWER].limit)},
    COLUMN(gpu_row, energy_j, FIELD_INTEGER, "J", ROLE_SUM),
    COLUMN(gpu_row, throttled_s, FIELD_SECONDS, "throttled s", ROLE_SUM),
    COLUMN(gpu_row, throttled_by, FIELD_TEXT, .role = ROLE_OTHER),
    COLUMN(gpu_row, other_processes, FIELD_INTEGER, "others", ROLE_PEAK),
    COLUMN(gpu_row, job_memory_bytes, FIELD_BYTES, "job's", ROLE_PEAK),
    COLUMN(gpu_row, first_work_s, FIELD_SECONDS),
    COLUMN(gpu_row, busy_s, FIELD_DURATION, "busy", ROLE_SUM),
    COLUMN(gpu_row, idle_s, FIELD_DURATION, "idle", ROLE_SUM),
    COLUMN(gpu_row, power_capped_s, FIELD_SECONDS, .role = ROLE_SUM),
    COLUMN(gpu_row, throttled_clock_percent, FIELD_PERCENT, RATIO(gpu_row, kept_s, clocked_s)),
    GPU_PART_COLUMNS(PART_COLUMN),
    COLUMN(gpu_row, pcie_bytes_per_s, FIELD_BYTES, "PCIe/s", RATIO(gpu_row, pcie_bytes, effort_s)),
    COLUMN(gpu_row, nvlink_bytes_per_s, FIELD_BYTES, "NVLink/s", RATIO(gpu_row, nvlink_bytes, effort_s)),
    {0},
};

const struct table_spec gpu_devices_table = {
    "devices",
    fields,
    TYPED_ROWS(gpu_row),
    emit,
    describe,
    .compare = by_host_and_number,
    .within = &gpu_totals_table,
    .views = {{"gpus",
               "each GPU's use, memory, power and idle time",
               {{"host", "number", "used", "utilisation_mean_percent", "memory_max_bytes", "job_memory_bytes",
                 "power_mean_w", "energy_j", "busy_s", "idle_s", "other_processes", "name"}},
               "No GPU was seen."},
              {"gpu-parts",
               "how hard each GPU's multiprocessors, tensor cores, memory and links worked",
               {{"host", "number", "multiprocessor_percent", "achieved_occupancy_percent", "tensor_percent",
                 "fp64_percent", "fp32_percent", "memory_bandwidth_percent", "pcie_bytes_per_s",
                 "nvlink_bytes_per_s"}},
               "No GPU was seen."}},
    .page = {"GPU", "Devices"}};
