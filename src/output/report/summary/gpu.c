// The GPUs, and the work that they were given, in the summary.
#include "analysis/figures.h"
#include "analysis/findings/gpu_limit.h"
#include "analysis/gpu/devices.h"
#include "analysis/gpu/host.h"
#include "analysis/gpu/work.h"
#include "core/alloc.h"
#include "output/report/summary/gauge.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

#include <string.h>

enum {
    MOST_IN_FULL = 2,
    MOST_DEVICES = 8,
    MOST_LINES = 5,
    MOST_KERNELS = 5,
    MOST_COPIES = 3,
    MOST_PLACES = 3
};

// A time matters if it is this share of what it is compared with.
static const double notable_share = 0.05;

static void print_gauges(struct page *page, const struct analysis *analysis, const struct gpu_row *device)
{
    static const struct gauge gauges[GPU_GAUGES] = {{"  Use", "%", 1, .least_top = 100},
                                                    {"  Memory", "MiB", 1 << 20, .least_top = 1},
                                                    {"  Power", "W", 1, .least_top = 1}};
    AUTO(sheet_free) struct sheet timeline = query_run(analysis, &gpu_timeline_table);
    for (enum gpu_gauge kind = 0; kind < GPU_GAUGES; kind++) {
        double trend[GAUGE_MAX_BARS];
        gpu_trend(analysis, &timeline, device->uuid, kind, trend, gauge_bar_count(analysis));
        struct gauge gauge = gauges[kind];
        gauge.values = trend;
        if (!isnan(device->gauges[kind].min))
            gauge_print(page, analysis, &device->gauges[kind], &gauge);
    }
}

// " on node7", unless it is on the first rank's host.
static char *host_of(const struct analysis *analysis, const struct gpu_row *device)
{
    const char *host = device->host;
    bool is_elsewhere = host && host != cell_string(analysis->profile, analysis->job.first_rank->host).text;
    return is_elsewhere ? text_format(" on %s", host) : text_copy("");
}

static char *label_of(const struct analysis *analysis, const struct gpu_row *device)
{
    AUTO(text_free) char *host = host_of(analysis, device);
    return text_format("GPU %-4s %s%s", isnan(device->number) ? "" : figure_fixed(device->number, 0).text,
                       device->name ?: "", host);
}

static void print_remarks(struct page *page, const struct gpu_row *device)
{
    double others = device->other_processes;
    double busy_s = device->busy_s;
    if (others > 0)
        page_say(page, STYLE_PLAIN, "  These include %s other %s. This job's own memory: %s.",
                 figure_count(others).text, plural(others, "process", "processes"),
                 figure_bytes(device->job_memory_bytes).text);
    if (!isnan(busy_s))
        page_say(page, STYLE_PLAIN, "  Busy for %s and idle for %s, from the job's first work at %s.",
                 figure_duration(busy_s).text, figure_duration(device->idle_s).text,
                 figure_duration(device->first_work_s).text);
}

static void print_throttling(struct page *page, const struct analysis *analysis, const struct sheet *devices)
{
    size_t count = 0;
    SHEET_EACH (gpu_row, device, devices) {
        if (!device->throttled_by || count++ >= MOST_IN_FULL)
            continue;
        double percent = device->throttled_clock_percent;
        AUTO(text_free)
        char *clock = isnan(percent) ? NULL : text_format(" to %.0f%% of its top clock rate", percent);
        AUTO(text_free) char *host = host_of(analysis, device);
        page_say(page, STYLE_WARNING, "GPU%s%s%s was throttled%s for %s s, by %s.",
                 isnan(device->number) ? "" : " ",
                 isnan(device->number) ? "" : figure_fixed(device->number, 0).text, host, clock ?: "",
                 figure_seconds(device->throttled_s).text, device->throttled_by);
    }
    if (count > MOST_IN_FULL)
        page_say(page, STYLE_WARNING, "%zu GPUs in all were throttled.", count);
}

static void print_device(struct page *page, const struct analysis *analysis, const struct gpu_row *device)
{
    AUTO(text_free) char *label = label_of(analysis, device);
    double energy_j = device->energy_j;
    if (isnan(energy_j))
        page_say(page, STYLE_PLAIN, "%s", label);
    else
        page_say(page, STYLE_PLAIN, "%s   %s J", label, figure_count(energy_j).text);
    print_gauges(page, analysis, device);
    print_remarks(page, device);
}

void section_gpus(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet used = query_run(analysis, &gpu_devices_table);
    AUTO(alloc_free) bool *is_used = alloc_zeroed(used.row_count + 1, sizeof *is_used);
    AUTO(text_free) char *label = NULL; // of one that was not
    size_t all = used.row_count;
    bool has_untraced = false;
    for (size_t row = 0; row < all; row++) {
        const struct gpu_row *device = &SHEET_ROWS(gpu_row, &used)[row];
        is_used[row] = device->used != 0;
        has_untraced |= device->used == 1 && device->traced == 0;
        label = label ?: is_used[row] ? NULL : label_of(analysis, device);
    }
    sheet_keep_rows(&used, is_used);
    size_t unused = all - used.row_count;
    if (used.row_count > MOST_IN_FULL)
        text_print_sheet(page, &used,
                         &(struct layout){{"host", "number", "utilisation_mean_percent", "memory_max_bytes",
                                           "memory_total_bytes", "power_mean_w", "busy_s", "idle_s",
                                           "other_processes", "throttled_by"},
                                          "GPUs"},
                         MOST_DEVICES);
    for (size_t row = 0; row < used.row_count && used.row_count <= MOST_IN_FULL; row++)
        print_device(page, analysis, &SHEET_ROWS(gpu_row, &used)[row]);
    section_say_more(page, used.row_count, MOST_DEVICES, "gpus");
    print_throttling(page, analysis, &used);
    if (has_untraced)
        page_say(page, STYLE_WARNING,
                 "Kernels were not traced: tracing was off, failed, or was another tool's.");
    if (unused == 1)
        page_say(page, STYLE_WARNING, "%s   given to the job, and never used", label);
    else if (unused)
        page_say(page, STYLE_WARNING, "GPUs     %zu of the %zu that the job was given were never used",
                 unused, all);
}

// Prints the first rows of a table that is in order of time, as far as they matter beside `whole_s`.
static void print_notable(struct page *page, const struct analysis *analysis, const struct table_spec *table,
                          const struct layout *layout, size_t most, double whole_s)
{
    AUTO(sheet_free) struct sheet sheet = query_run(analysis, table);
    size_t count = 0;
    while (count < MIN(sheet.row_count, most) &&
           !(sheet_row(&sheet, count)[table->order[0] - 1].number < notable_share * whole_s))
        count++;
    if (count)
        text_print_sheet(page, &sheet, layout, count);
}

static void print_limits(struct page *page, const struct gpu_totals *totals)
{
    double operations = totals->operations, untimed = totals->untimed_operations;
    double estimated = totals->estimated_operations;
    if (untimed > 0)
        page_say(page, STYLE_FAINT, "%s had not ended when the trace did, and %s no time.",
                 figure_count(untimed).text, plural(untimed, "has", "have"));
    if (totals->untraced_operations > 0)
        page_say(
            page, STYLE_FAINT,
            "The times of %s of them are estimated from the rest; to time each one, use --gpu-trace all.",
            figure_percent(100 * totals->untraced_operations / operations).text);
    else if (estimated > 0)
        page_say(page, STYLE_FAINT, "The script lines of %s of them are estimated from the rest.",
                 figure_percent(100 * estimated / operations).text);
    if (totals->spans_thinned != 0 && totals->spans > 0 && totals->untraced_operations == 0)
        page_say(page, STYLE_FAINT, "Their timeline is thinned to %s spans; the totals are exact.",
                 figure_count(totals->spans).text);
}

static void print_steady(struct page *page, const struct gpu_limit_row *steady, double wall_s)
{
    AUTO(buffer_free) struct buffer line = {0};
    if (steady->importing_s >= notable_share * wall_s)
        buffer_format(&line, "%s s importing", figure_seconds(steady->importing_s).text);
    if (steady->compiling_s >= notable_share * wall_s)
        buffer_format(&line, "%s%s s compiling and tuning", line.size ? ", " : "",
                      figure_seconds(steady->compiling_s).text);
    if (line.size)
        page_say(page, STYLE_PLAIN, "Start-up, in wall time: %s.", line.bytes);
    if (isnan(steady->busy_percent))
        return;
    page_say(page, STYLE_PLAIN, "Once warmed up: busy %.0f%% of the time%s%s.", steady->busy_percent,
             steady->words ? ", and limited by " : "", steady->words ?: "");
    const double *percents = steady->percents;
    bool is_double = percents[PART_FP64] > percents[PART_FP32];
    if (!isnan(percents[PART_MULTIPROCESSORS]))
        page_say(
            page, STYLE_PLAIN,
            "  SMs %.0f%%   occupancy %.0f%%   tensor cores %.0f%%   %s %.0f%%   memory bandwidth %.0f%%",
            percents[PART_MULTIPROCESSORS], percents[PART_WARPS], percents[PART_TENSOR_CORES],
            is_double ? "FP64" : "FP32", percents[is_double ? PART_FP64 : PART_FP32], percents[PART_MEMORY]);
}

double section_gpu_work(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    AUTO(sheet_free) struct sheet sheet = query_run(analysis, &gpu_totals_table);
    const struct gpu_totals *totals = SHEET_ROWS(gpu_totals, &sheet);
    double operations = totals->operations, work_s = totals->work_s;
    if (!(operations > 0))
        return 0;
    double wall_s = analysis->job.rank_wall_us / 1e6;
    AUTO(sheet_free) struct sheet limits = query_run(analysis, &gpu_limit_table);
    const struct gpu_limit_row *steady = SHEET_ROWS(gpu_limit_row, &limits);
    double share = work_s / wall_s, starting_s = fmax(steady->importing_s + steady->compiling_s, 0);
    bool is_bound = steady->busy_percent >= 50 && share >= notable_share;
    if (share >= notable_share)
        print_notable(
            page, analysis, &gpu_own_lines_table,
            &(struct layout){{"file", "percent", "time_s", "error_s", "source"}, "GPU time by your line"},
            MOST_LINES, work_s / 2);
    if (work_s > totals->nccl_s / 10)
        print_notable(page, analysis, &gpu_kernels_table,
                      &(struct layout){{"name", "time_s", "error_s", "calls", "occupancy_percent", "file"},
                                       "GPU kernels"},
                      MOST_KERNELS, work_s / 10);
    print_notable(page, analysis, &gpu_copies_table,
                  &(struct layout){{"direction", "host_memory", "time_s", "bytes", "bytes_per_s", "file"},
                                   "GPU copies"},
                  MOST_COPIES, work_s + totals->nccl_s);
    if (!is_bound)
        print_notable(page, analysis, &gpu_waits_table,
                      &(struct layout){{"call", "time_s", "file", "source"}, "Waits for a GPU"}, MOST_PLACES,
                      wall_s);
    if (starting_s < wall_s / 4)
        print_notable(page, analysis, &gpu_idle_table,
                      &(struct layout){{"state", "time_s", "file", "function", "source"}, "While GPUs idled"},
                      MOST_PLACES, wall_s / 2);
    print_steady(page, steady, analysis->job.wall_us / 1e6);
    page_say(page, STYLE_PLAIN, "%s %s: %s on GPUs, %s to launch, %s waited for.",
             figure_count(operations).text, plural(operations, "operation", "operations"),
             figure_duration(work_s).text, figure_duration(totals->launch_s).text,
             figure_duration(totals->wait_s).text);
    print_limits(page, totals);
    double own_s = fmax(wall->seconds[WALL_GPU_WAIT], work_s / analysis->job.rank_count);
    bool is_launching = steady->limited_by && strcmp(steady->limited_by, "launches") == 0;
    double leading_s = fmax(steady->compiling_s, is_launching ? steady->end_s - steady->start_s : 0);
    return is_bound || leading_s > analysis->job.wall_us / 4e6 ? analysis->job.wall_us / 1e6 : own_s;
}
