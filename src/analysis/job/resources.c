#include "analysis/job/resources.h"

#include "analysis/charts/curve.h"
#include "analysis/findings/hosts.h"
#include "analysis/query/query.h"
#include "base/compiler.h"

static struct range range_of(const struct spread *spread, double mean, double limit)
{
    return (struct range){spread->min, mean, spread->max, spread_sd(spread), limit};
}

struct range cpu_range(const struct analysis *analysis)
{
    const struct totals *job = &analysis->job;
    struct spread spread = no_spread;
    TABLE_EACH (const struct slice, slice, &analysis->timeline) {
        if (slice_span_us(slice) < STEADY_SPAN_US)
            continue;
        spread_add(&spread, slice_cpu_percent(slice), slice_span_us(slice));
        spread_widen(&spread, slice_cpu_percent(slice), slice_cpu_percent(slice));
    }
    double mean = cell_percent(job->usage.user_us + job->usage.system_us, job->wall_us).number;
    spread_widen(&spread, mean, mean);
    return range_of(&spread, mean, job->cpu_limit_percent);
}

// Of all the hosts, with what Slurm gave the job where no cgroup shows that.
static double memory_limit_bytes(const struct analysis *analysis)
{
    if (!profile_count(analysis->profile, ROW_ALLOCATION))
        return analysis->job.memory_limit_bytes;
    AUTO(hosts_free) struct hosts *hosts = hosts_measure(analysis, 1);
    double bytes = 0;
    TABLE_EACH (const struct host, host, &hosts->all)
        bytes += host->limit_bytes;
    return bytes;
}

struct range memory_range(const struct analysis *analysis)
{
    struct spread spread = no_spread;
    TABLE_EACH (const struct slice, slice, &analysis->timeline) {
        if (slice->memory_mean_bytes == 0)
            continue;
        spread_add(&spread, slice->memory_mean_bytes, slice_span_us(slice));
        spread_widen(&spread, slice->memory_mean_bytes, slice->memory_mean_bytes);
        spread_widen(&spread, cell_nonzero(slice->memory_min_bytes).number, slice->memory_max_bytes);
    }
    spread_widen(&spread, NAN, analysis->job.peak_bytes);
    return range_of(&spread, cell_nonzero(spread.mean).number, memory_limit_bytes(analysis));
}

struct range machine_memory_range(const struct analysis *analysis)
{
    struct spread spread = no_spread;
    TABLE_EACH (const struct slice, slice, &analysis->timeline) {
        if (slice->machine_used_bytes == 0)
            continue;
        spread_add(&spread, slice->machine_used_bytes, slice_span_us(slice));
        spread_widen(&spread, slice->machine_used_bytes, slice->machine_used_bytes);
    }
    return range_of(&spread, cell_nonzero(spread.mean).number, analysis->job.machine_memory_bytes);
}

enum { CPU, MEMORY, MACHINE_MEMORY };

static void emit_range(struct query *query)
{
    static struct range (*const measures[])(const struct analysis *) = {cpu_range, memory_range,
                                                                        machine_memory_range};
    *(struct range *)query_append(query) = measures[query->variant](query->analysis);
}

#define RANGE_COLUMNS(type)                                                                                 \
    COLUMN(range, min, type), COLUMN(range, mean, type), COLUMN(range, max, type), COLUMN(range, sd, type), \
        COLUMN(range, limit, type)
#define RANGE_ROW .is_single = true, .row_size = sizeof(struct range), .emit = emit_range

static const struct field percent_fields[] = {RANGE_COLUMNS(FIELD_PERCENT), {0}};
static const struct field bytes_fields[] = {RANGE_COLUMNS(FIELD_BYTES), {0}};

const struct table_spec cpu_table = {"cpu_percent", percent_fields, RANGE_ROW, .variant = CPU};
const struct table_spec memory_table = {"memory_bytes", bytes_fields, RANGE_ROW, .variant = MEMORY};
const struct table_spec machine_memory_table = {"machine_memory_bytes", bytes_fields, RANGE_ROW,
                                                .variant = MACHINE_MEMORY};

double peak_threads(const struct analysis *analysis)
{
    double most = 0;
    TABLE_EACH (const struct slice, slice, &analysis->timeline)
        most = fmax(most, round(slice->threads));
    return cell_nonzero(most).number;
}

#define USAGE_FIELDS                                                                             \
    {"user_s", FIELD_SECONDS}, {"system_s", FIELD_SECONDS}, {"read_bytes", FIELD_BYTES, "read"}, \
        {"written_bytes", FIELD_BYTES, "written"}, {"disk_read_bytes", FIELD_BYTES},             \
        {"disk_written_bytes", FIELD_BYTES}, {"minor_faults", FIELD_INTEGER, "faults"},          \
        {"major_faults", FIELD_INTEGER},                                                         \
    {                                                                                            \
        "switches", FIELD_INTEGER                                                                \
    }
#define USAGE_CELLS(usage)                                                                           \
    cell_seconds((usage).user_us), cell_seconds((usage).system_us), cell_number((usage).read_bytes), \
        cell_number((usage).written_bytes), cell_number((usage).disk_read_bytes),                    \
        cell_number((usage).disk_written_bytes), cell_number((usage).minor_faults),                  \
        cell_number((usage).major_faults), cell_number((usage).switches)

static const struct field job_fields[] = {
    {"command", FIELD_COMMAND},
    {"ending", FIELD_TEXT},
    {"exit_code", FIELD_INTEGER},
    {"signal", FIELD_INTEGER},
    {"complete", FIELD_FLAG},
    {"wall_s", FIELD_SECONDS},
    USAGE_FIELDS,
    {"spin_s", FIELD_SECONDS},
    {"io_calls", FIELD_INTEGER},
    {"peak_threads", FIELD_INTEGER},
    {"left_running", FIELD_INTEGER},
    {"start_epoch_s", FIELD_SECONDS},
    {"directory", FIELD_PATH},
    {"host", FIELD_TEXT},
    {"slurm_job", FIELD_INTEGER},
    {"task", FIELD_INTEGER},
    {"cpu_model", FIELD_TEXT},
    {"version", FIELD_TEXT},
    {"from_s", FIELD_SECONDS},
    {"to_s", FIELD_SECONDS},
    {0},
};

static struct sheet job_sheet(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    const struct totals *job = &analysis->job;
    struct allocation slurm = allocation_of_job(profile);
    struct sheet sheet = sheet_new(profile, job_fields);
    sheet_add(&sheet, (union cell[]){
                          cell_id(job->first_rank->command),
                          cell_text(fate_name(job->fate)),
                          cell_number(totals_exit_code(job)),
                          cell_number(totals_signal(job)),
                          cell_number(job->is_complete),
                          cell_seconds(job->wall_us),
                          USAGE_CELLS(job->usage),
                          cell_seconds(analysis->spin_us),
                          cell_nonzero(job->usage.io_calls),
                          cell_number(peak_threads(analysis)),
                          cell_number(job->left_running),
                          cell_seconds((double)job->first_rank->start_epoch_us),
                          cell_string(profile, job->first_rank->directory),
                          cell_string(profile, job->first_rank->host),
                          cell_nonzero(slurm.job),
                          cell_number(cell_nonzero(slurm.task).number - 1),
                          cell_string(profile, job->first_rank->cpu_model),
                          cell_string(profile, job->first_rank->version),
                          cell_seconds(analysis->stretch.is_part ? analysis->stretch.start_us : NAN),
                          cell_seconds(analysis->stretch.is_part ? analysis->stretch.end_us : NAN),
                      });
    return sheet;
}

const struct table_spec job_table = {.build = job_sheet, .is_single = true};

static const struct field timeline_fields[] = {
    {"time_s", FIELD_SECONDS, "until s"},
    {"span_s", FIELD_SECONDS},
    {"cpu_percent", FIELD_PERCENT, "CPU"},
    {"memory_min_bytes", FIELD_BYTES},
    {"memory_mean_bytes", FIELD_BYTES, "memory"},
    {"memory_max_bytes", FIELD_BYTES, "peak"},
    {"machine_used_bytes", FIELD_BYTES, "machine"},
    {"threads", FIELD_INTEGER},
    USAGE_FIELDS,
    {0},
};

static struct sheet timeline_sheet(const struct analysis *analysis)
{
    struct sheet sheet = sheet_new(analysis->profile, timeline_fields);
    TABLE_EACH (const struct slice, slice, &analysis->timeline)
        sheet_add(&sheet, (union cell[]){
                              cell_seconds(slice->end_us),
                              cell_seconds(slice_span_us(slice)),
                              cell_number(slice_cpu_percent(slice)),
                              cell_nonzero(slice->memory_min_bytes),
                              cell_nonzero(slice->memory_mean_bytes),
                              cell_nonzero(slice->memory_max_bytes),
                              cell_nonzero(slice->machine_used_bytes),
                              cell_nonzero(slice->threads),
                              USAGE_CELLS(slice->usage),
                          });
    return sheet;
}

const struct table_spec timeline_table = {
    "timeline", .build = timeline_sheet,
    .views = {{"timeline",
               "CPU, memory and I/O over time",
               {{"time_s", "cpu_percent", "memory_mean_bytes", "memory_max_bytes", "threads", "read_bytes",
                 "written_bytes", "minor_faults", "switches"}},
               "The profile has no readings.",
               .is_unlimited = true}}};

static void trend(const struct analysis *analysis, enum job_curve which, double until_us, double *values,
                  size_t count)
{
    if (!count)
        return;
    AUTO(bins_free) struct bins bins = bins_even(analysis, analysis->stretch.start_us, until_us, count);
    curve_take(curve_of_job(&bins, which), values);
}

void cpu_trend(const struct analysis *analysis, double *percent, size_t count)
{
    trend(analysis, JOB_CPU, timeline_end_us(&analysis->timeline), percent, count);
}

void memory_trend(const struct analysis *analysis, double *bytes, size_t count)
{
    trend(analysis, JOB_MEMORY, timeline_end_us(&analysis->timeline), bytes, count);
}

double memory_trend_while_held(const struct analysis *analysis, double *bytes, size_t count)
{
    double until_us = 0;
    TABLE_EACH (const struct slice, slice, &analysis->timeline)
        until_us = slice->memory_max_bytes > 0 ? slice->end_us : until_us;
    trend(analysis, JOB_MEMORY, until_us, bytes, count);
    return until_us / 1e6;
}
