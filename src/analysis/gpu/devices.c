#include "analysis/gpu/devices.h"

#include "analysis/gpu/stretches.h"
#include "analysis/job/spread.h"
#include "base/clock.h"
#include "core/buffer.h"
#include "hardware/nvidia/nvml.h"

#include <string.h>

enum gauge_kind { UTILISATION, MEMORY, POWER, GAUGES };

struct account {
    uint32_t uuid;
    uint32_t host, flags, throttle_reasons;
    const struct gpu *row;
    struct spread gauges[GAUGES];
    double energy_j, throttled_us, other_processes, job_bytes; // NaN if unknown
    double capped_us;                                          // throttled by nothing but its power limit
    double clocked_us, slowed_us; // the throttled time in which the clock was read, and what was lost of it
    double read_until_us;
    double first_us, last_us, busy_us; // of its work
};

static double start_of_rank_us(const struct analysis *analysis, uint32_t rank)
{
    return (double)analysis->job.ranks[rank].offset_us;
}

static void add_known(double *sum, bool is_known, double more)
{
    if (is_known)
        *sum = fmax(*sum, 0) + more;
}

static void add_gauge(struct spread *spread, double weight, double scale, double min, double mean, double max)
{
    spread_add(spread, scale * mean, weight);
    spread_widen(spread, scale * min, scale * max);
}

static void add_reading(struct account *account, const struct gpu_reading *reading)
{
    double weight = (double)MAX(reading->span_us, 1);
    if (reading->known & GPU_KNOWS_UTILISATION)
        add_gauge(&account->gauges[UTILISATION], weight, 1, reading->percent_min,
                  reading->permille_mean / 10.0, reading->percent_max);
    if (reading->known & GPU_KNOWS_MEMORY)
        add_gauge(&account->gauges[MEMORY], weight, 1024, (double)reading->memory_min_kib,
                  (double)reading->memory_mean_kib, (double)reading->memory_max_kib);
    if (reading->known & GPU_KNOWS_POWER)
        add_gauge(&account->gauges[POWER], weight, 1e-3, reading->power_min_mw, reading->power_mean_mw,
                  reading->power_max_mw);
    add_known(&account->energy_j, reading->known & GPU_KNOWS_ENERGY, (double)reading->energy_mj / 1e3);
    add_known(&account->throttled_us, reading->known & GPU_KNOWS_THROTTLING, (double)reading->throttled_us);
    account->throttle_reasons |= reading->throttle_reasons;
    if (reading->throttle_reasons == THROTTLE_POWER_CAP)
        account->capped_us += (double)reading->throttled_us;
    if (reading->known & GPU_KNOWS_CLOCK) {
        account->clocked_us += (double)reading->throttled_us;
        account->slowed_us += (double)reading->slowed_us;
    }
    if (reading->known & GPU_KNOWS_OWNERS || reading->other_processes)
        account->other_processes = fmax(account->other_processes, reading->other_processes);
    if (reading->known & GPU_KNOWS_OWNERS && reading->job_memory_kib)
        account->job_bytes = fmax(account->job_bytes, 1024 * (double)reading->job_memory_kib);
}

static struct table account_for_devices(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct table accounts = TABLE_OF(struct account, host);
    TABLE_EACH (const struct gpu, row, &profile->tables[ROW_GPU]) {
        bool is_new;
        struct account *account = table_upsert(&accounts, &row->uuid, &is_new);
        if (is_new)
            *account = (struct account){row->uuid,
                                        profile_rank(profile, row->rank)->host,
                                        .gauges = {no_spread, no_spread, no_spread},
                                        .energy_j = NAN,
                                        .throttled_us = NAN,
                                        .other_processes = NAN,
                                        .job_bytes = NAN,
                                        .first_us = NAN};
        account->row = account->row && account->row->number && !row->number ? account->row : row;
        account->flags |= row->flags;
    }
    TABLE_EACH (const struct gpu_reading, reading, &profile->tables[ROW_GPU_READING]) {
        struct account *account = table_find(&accounts, &reading->uuid);
        if (!account)
            continue;
        add_reading(account, reading);
        account->read_until_us = fmax(account->read_until_us,
                                      start_of_rank_us(analysis, reading->rank) + (double)reading->time_us);
    }
    TABLE_EACH (const struct gpu_busy, busy, &profile->tables[ROW_GPU_BUSY]) {
        struct account *account = table_find(&accounts, &busy->uuid);
        if (!account)
            continue;
        double end_us = start_of_rank_us(analysis, busy->rank) + (double)busy->time_us;
        account->first_us = fmin(account->first_us, end_us - (double)busy->span_us);
        account->last_us = fmax(account->last_us, end_us);
        account->busy_us += (double)busy->busy_ns / NS_PER_US;
    }
    // Readings that all came before the work say nothing of it.
    TABLE_EACH (struct account, account, &accounts)
        for (int gauge = 0; gauge < GAUGES && account->read_until_us < account->first_us; gauge++)
            account->gauges[gauge] = no_spread;
    return accounts;
}

static union cell cell_reasons(struct sheet *sheet, uint32_t bits)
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
    return text.size ? sheet_keep(sheet, text.bytes) : cell_text(NULL);
}

static const struct field device_fields[] = {
    {"host", FIELD_TEXT},
    {"number", FIELD_INTEGER, "GPU"},
    {"name", FIELD_TEXT},
    {"uuid", FIELD_TEXT},
    {"used", FIELD_FLAG},
    {"traced", FIELD_FLAG},
    {"utilisation_min_percent", FIELD_PERCENT},
    {"utilisation_mean_percent", FIELD_PERCENT, "use"},
    {"utilisation_max_percent", FIELD_PERCENT},
    {"utilisation_sd_percent", FIELD_PERCENT},
    {"memory_min_bytes", FIELD_BYTES},
    {"memory_mean_bytes", FIELD_BYTES},
    {"memory_max_bytes", FIELD_BYTES, "memory"},
    {"memory_sd_bytes", FIELD_BYTES},
    {"memory_total_bytes", FIELD_BYTES, "of"},
    {"power_min_w", FIELD_INTEGER},
    {"power_mean_w", FIELD_INTEGER, "W"},
    {"power_max_w", FIELD_INTEGER},
    {"power_sd_w", FIELD_INTEGER},
    {"power_limit_w", FIELD_INTEGER},
    {"energy_j", FIELD_INTEGER, "J"},
    {"throttled_s", FIELD_SECONDS, "throttled s"},
    {"throttled_by", FIELD_TEXT},
    {"other_processes", FIELD_INTEGER, "others"},
    {"job_memory_bytes", FIELD_BYTES, "job's"},
    {"first_work_s", FIELD_SECONDS},
    {"busy_s", FIELD_DURATION, "busy"},
    {"idle_s", FIELD_DURATION, "idle"},
    {"power_capped_s", FIELD_SECONDS},
    {"throttled_clock_percent", FIELD_PERCENT},
    {0},
};

#define SPREAD_CELLS(spread)                                                           \
    cell_number((spread).min), cell_number((spread).weight > 0 ? (spread).mean : NAN), \
        cell_number((spread).max), cell_number(spread_sd(&(spread)))

// With no probe to tell, strangers on a device might be the job's own processes, under the host's pids.
static double was_used(const struct account *account)
{
    if (account->flags)
        return (account->flags & GPU_USED) != 0;
    return account->other_processes == 0 ? 0 : NAN;
}

static int by_host_and_number(const void *left, const void *right)
{
    const struct account *a = left, *b = right;
    return a->host != b->host                 ? COMPARE(a->host, b->host)
           : a->row->number != b->row->number ? COMPARE(a->row->number, b->row->number)
                                              : COMPARE(a->uuid, b->uuid);
}

struct sheet gpu_devices_sheet(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct sheet sheet = sheet_new(profile, device_fields);
    AUTO(table_free) struct table accounts = account_for_devices(analysis);
    vec_sort(accounts.rows, accounts.count, accounts.row_size, by_host_and_number);
    TABLE_EACH (const struct account, account, &accounts) {
        bool has_work = !isnan(account->first_us);
        sheet_add(&sheet,
                  (union cell[]){
                      cell_string(profile, account->host),
                      cell_number(cell_nonzero(account->row->number).number - 1),
                      cell_string(profile, account->row->name),
                      cell_string(profile, account->uuid),
                      cell_number(was_used(account)),
                      cell_number(account->flags & GPU_TRACED),
                      SPREAD_CELLS(account->gauges[UTILISATION]),
                      SPREAD_CELLS(account->gauges[MEMORY]),
                      cell_nonzero((double)account->row->memory_bytes),
                      SPREAD_CELLS(account->gauges[POWER]),
                      cell_nonzero(account->row->power_limit_mw / 1e3),
                      cell_number(account->energy_j),
                      cell_seconds(account->throttled_us),
                      cell_reasons(&sheet, account->throttle_reasons),
                      cell_number(account->other_processes),
                      cell_number(account->job_bytes),
                      cell_seconds(account->first_us),
                      cell_seconds(has_work ? account->busy_us : NAN),
                      cell_seconds(has_work ? fmax(account->last_us - account->first_us - account->busy_us, 0)
                                            : NAN),
                      cell_seconds(isnan(account->throttled_us) ? NAN : account->capped_us),
                      cell_percent(account->clocked_us - account->slowed_us, account->clocked_us),
                  });
    }
    return sheet;
}

static const struct field timeline_fields[] = {
    {"time_s", FIELD_SECONDS, "until s"},
    {"span_s", FIELD_SECONDS},
    {"host", FIELD_TEXT},
    {"number", FIELD_INTEGER, "GPU"},
    {"uuid", FIELD_TEXT},
    {"utilisation_percent", FIELD_PERCENT, "use"},
    {"job_busy_percent", FIELD_PERCENT, "job's"},
    {"memory_bytes", FIELD_BYTES, "memory"},
    {"job_memory_bytes", FIELD_BYTES, "job's"},
    {"power_w", FIELD_INTEGER, "W"},
    {"throttled_by", FIELD_TEXT, "throttled by"},
    {"other_processes", FIELD_INTEGER, "others"},
    {0},
};

static union cell cell_if(bool is_known, double number)
{
    return cell_number(is_known ? number : NAN);
}

struct sheet gpu_timeline_sheet(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table accounts = account_for_devices(analysis);
    AUTO(vec_free) gpu_stretches busy = gpu_stretches_find(analysis);

    struct sheet sheet = sheet_new(profile, timeline_fields);
    TABLE_EACH (const struct gpu_reading, reading, &profile->tables[ROW_GPU_READING]) {
        const struct account *account = table_find(&accounts, &reading->uuid);
        if (!account || !reading->polls)
            continue;
        double span_us = (double)reading->span_us;
        double end_us = start_of_rank_us(analysis, reading->rank) + (double)reading->time_us;
        double busy_us =
            gpu_busy_us_within(&busy, (struct gpu_stretch){reading->uuid, end_us - span_us, end_us});
        bool knows_owners = reading->known & GPU_KNOWS_OWNERS;
        sheet_add(&sheet,
                  (union cell[]){
                      cell_seconds(end_us),
                      cell_seconds(span_us),
                      cell_string(profile, account->host),
                      cell_number(cell_nonzero(account->row->number).number - 1),
                      cell_string(profile, account->uuid),
                      cell_if(reading->known & GPU_KNOWS_UTILISATION, reading->permille_mean / 10.0),
                      cell_percent(account->flags & GPU_TRACED ? busy_us : NAN, span_us),
                      cell_if(reading->known & GPU_KNOWS_MEMORY, 1024 * (double)reading->memory_mean_kib),
                      cell_if(knows_owners, 1024 * (double)reading->job_memory_kib),
                      cell_if(reading->known & GPU_KNOWS_POWER, reading->power_mean_mw / 1e3),
                      cell_reasons(&sheet, reading->throttle_reasons),
                      cell_if(knows_owners || reading->other_processes, reading->other_processes),
                  });
    }
    return sheet;
}

void gpu_trend(const struct analysis *analysis, const struct sheet *timeline, const char *uuid,
               const char *key, double *values, size_t count)
{
    double width_s = analysis->job.wall_us / 1e6 / (double)count;
    size_t value_at = sheet_field(timeline, key), uuid_at = sheet_field(timeline, "uuid");
    for (size_t i = 0; i < count; i++) {
        struct spread spread = no_spread;
        for (size_t row = 0; row < timeline->row_count; row++) {
            const union cell *cells = sheet_row(timeline, row);
            double end_s = cells[0].number, start_s = end_s - cells[1].number;
            double overlap_s = fmin(end_s, width_s * (double)(i + 1)) - fmax(start_s, width_s * (double)i);
            if (overlap_s > 0 && cells[uuid_at].text == uuid && !isnan(cells[value_at].number))
                spread_add(&spread, cells[value_at].number, overlap_s);
        }
        values[i] = spread.weight > 0 ? spread.mean : NAN;
    }
}
