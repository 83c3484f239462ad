// The GPUs, and the work that they were given, in the summary.
#include "analysis/figures.h"
#include "analysis/gpu/devices.h"
#include "analysis/gpu/host.h"
#include "analysis/gpu/work.h"
#include "core/alloc.h"
#include "output/report/summary/gauge.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

#include <string.h>

enum { MOST_IN_FULL = 2, MOST_DEVICES = 8, MOST_KERNELS = 5, MOST_COPIES = 3, MOST_PLACES = 3 };

// A time matters if it is this share of what it is compared with.
static const double notable_share = 0.05;

static const struct device_gauge {
    const char *name, *suffix, *limit_key, *trend_key;
    struct gauge gauge;
} gauges[] = {
    {"utilisation", "percent", NULL, "utilisation_percent", {"  Use", "%", 1, .least_top = 100}},
    {"memory", "bytes", "memory_total_bytes", "memory_bytes", {"  Memory", "MiB", 1 << 20, .least_top = 1}},
    {"power", "w", "power_limit_w", "power_w", {"  Power", "W", 1, .least_top = 1}},
};

static void print_gauge(struct page *page, const struct analysis *analysis, const struct sheet *devices,
                        size_t row, const struct sheet *timeline, const struct device_gauge *type)
{
    static const struct field fields[] = {{"min"}, {"mean"}, {"max"}, {"sd"}, {"limit"}, {0}};
    union cell cells[] = {[4] =
                              type->limit_key ? sheet_cell(devices, row, type->limit_key) : cell_number(100)};
    for (int i = 0; i < 4; i++) {
        AUTO(text_free) char *key = text_format("%s_%s_%s", type->name, fields[i].key, type->suffix);
        cells[i] = sheet_cell(devices, row, key);
    }
    if (isnan(cells[0].number))
        return;
    AUTO(sheet_free) struct sheet spread = sheet_new(NULL, fields);
    sheet_add(&spread, cells);
    double trend[GAUGE_MAX_BARS];
    gpu_trend(analysis, timeline, sheet_text(devices, row, "uuid"), type->trend_key, trend,
              gauge_bar_count(analysis));
    struct gauge gauge = type->gauge;
    gauge.values = trend;
    gauge_print(page, analysis, &spread, &gauge);
}

static char *label_of(const struct analysis *analysis, const struct sheet *devices, size_t row)
{
    double number = sheet_number(devices, row, "number");
    const char *host = sheet_text(devices, row, "host"), *name = sheet_text(devices, row, "name");
    bool is_elsewhere = host && host != cell_string(analysis->profile, analysis->job.first_rank->host).text;
    return text_format("GPU %-4s %s%s%s", isnan(number) ? "" : figure_fixed(number, 0).text, name ? name : "",
                       is_elsewhere ? " on " : "", is_elsewhere ? host : "");
}

static void print_remarks(struct page *page, const struct sheet *devices, size_t row)
{
    double others = sheet_number(devices, row, "other_processes");
    double busy_s = sheet_number(devices, row, "busy_s");
    if (others > 0)
        page_say(page, STYLE_PLAIN, "  These include %s other %s. This job's own memory: %s.",
                 figure_count(others).text, plural(others, "process", "processes"),
                 figure_bytes(sheet_number(devices, row, "job_memory_bytes")).text);
    if (!isnan(busy_s))
        page_say(page, STYLE_PLAIN, "  Busy for %s and idle for %s, from the job's first work at %s.",
                 figure_duration(busy_s).text, figure_duration(sheet_number(devices, row, "idle_s")).text,
                 figure_duration(sheet_number(devices, row, "first_work_s")).text);
    double clock_percent = sheet_number(devices, row, "throttled_clock_percent");
    AUTO(text_free)
    char *clock =
        isnan(clock_percent) ? NULL : text_format(" to %.0f%% of its top clock rate", clock_percent);
    if (sheet_text(devices, row, "throttled_by"))
        page_say(page, STYLE_PLAIN, "  Throttled%s for %s s, by %s.", clock ?: "",
                 figure_seconds(sheet_number(devices, row, "throttled_s")).text,
                 sheet_text(devices, row, "throttled_by"));
}

static void print_device(struct page *page, const struct analysis *analysis, const struct sheet *devices,
                         size_t row)
{
    AUTO(text_free) char *label = label_of(analysis, devices, row);
    double energy_j = sheet_number(devices, row, "energy_j");
    if (isnan(energy_j))
        page_say(page, STYLE_PLAIN, "%s", label);
    else
        page_say(page, STYLE_PLAIN, "%s   %s J", label, figure_count(energy_j).text);
    AUTO(sheet_free) struct sheet timeline = gpu_timeline_sheet(analysis);
    for (size_t i = 0; i < COUNT_OF(gauges); i++)
        print_gauge(page, analysis, devices, row, &timeline, &gauges[i]);
    print_remarks(page, devices, row);
}

void section_gpus(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet devices = gpu_devices_sheet(analysis);
    AUTO(sheet_free) struct sheet used = sheet_new(analysis->profile, devices.fields);
    size_t unused = 0, last_unused = 0;
    for (size_t row = 0; row < devices.row_count; row++) {
        if (sheet_number(&devices, row, "used") != 0) {
            sheet_add(&used, sheet_row(&devices, row));
        } else {
            unused++;
            last_unused = row;
        }
    }
    if (used.row_count > MOST_IN_FULL)
        text_print_sheet(page, &used,
                         &(struct layout){{"host", "number", "utilisation_mean_percent", "memory_max_bytes",
                                           "memory_total_bytes", "power_mean_w", "busy_s", "idle_s",
                                           "other_processes", "throttled_by"},
                                          "GPUs"},
                         MOST_DEVICES);
    for (size_t row = 0; row < used.row_count && used.row_count <= MOST_IN_FULL; row++)
        print_device(page, analysis, &used, row);
    section_say_more(page, used.row_count, MOST_DEVICES, "gpus");
    AUTO(text_free) char *label = unused == 1 ? label_of(analysis, &devices, last_unused) : NULL;
    if (label)
        page_say(page, STYLE_PLAIN, "%s   given to the job, and never used", label);
    else if (unused)
        page_say(page, STYLE_PLAIN, "GPUs     %zu of the %zu that the job was given were never used", unused,
                 devices.row_count);
}

// Prints the first rows, as far as they matter beside `whole_s`.
static void print_notable(struct page *page, struct sheet sheet, const struct layout *layout, size_t most,
                          double whole_s)
{
    size_t count = 0;
    while (count < MIN(sheet.row_count, most) &&
           !(sheet_number(&sheet, count, "time_s") < notable_share * whole_s))
        count++;
    if (count)
        text_print_sheet(page, &sheet, layout, count);
    sheet_free(&sheet);
}

static void print_limits(struct page *page, const struct sheet *totals)
{
    double operations = sheet_number(totals, 0, "operations"),
           untimed = sheet_number(totals, 0, "untimed_operations");
    double estimated = sheet_number(totals, 0, "estimated_operations");
    if (untimed > 0)
        page_say(page, STYLE_FAINT, "%s had not ended when the trace did, and %s no time.",
                 figure_count(untimed).text, plural(untimed, "has", "have"));
    if (estimated > 0)
        page_say(page, STYLE_FAINT, "The script lines of %s of them are estimated from the rest.",
                 figure_percent(100 * estimated / operations).text);
    if (sheet_number(totals, 0, "spans_thinned") != 0 && sheet_number(totals, 0, "spans") > 0)
        page_say(page, STYLE_FAINT, "Their timeline is thinned to %s spans; the totals are exact.",
                 figure_count(sheet_number(totals, 0, "spans")).text);
}

static bool was_used_untraced(const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet devices = gpu_devices_sheet(analysis);
    for (size_t row = 0; row < devices.row_count; row++)
        if (sheet_number(&devices, row, "used") == 1 && sheet_number(&devices, row, "traced") == 0)
            return true;
    return false;
}

void section_gpu_work(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet totals = gpu_totals_sheet(analysis);
    double operations = sheet_number(&totals, 0, "operations"), work_s = sheet_number(&totals, 0, "work_s");
    if (was_used_untraced(analysis))
        page_say(page, STYLE_PLAIN,
                 "Kernels were not traced: tracing was off, failed, or was another tool's.");
    if (!(operations > 0))
        return;
    double wall_s = analysis->job.rank_wall_us / 1e6;
    print_notable(page, gpu_kernels_sheet(analysis),
                  &(struct layout){{"name", "time_s", "calls", "occupancy_percent", "file"}, "GPU kernels"},
                  MOST_KERNELS, work_s / 10);
    print_notable(page, gpu_copies_sheet(analysis),
                  &(struct layout){{"direction", "host_memory", "time_s", "bytes", "bytes_per_s", "file"},
                                   "GPU copies"},
                  MOST_COPIES, work_s / 10);
    print_notable(page, gpu_waits_sheet(analysis),
                  &(struct layout){{"call", "time_s", "file", "source"}, "Waits for a GPU"}, MOST_PLACES,
                  wall_s);
    print_notable(page, gpu_idle_sheet(analysis),
                  &(struct layout){{"state", "time_s", "file", "function", "source"}, "While GPUs idled"},
                  MOST_PLACES, wall_s / 2);
    page_say(page, STYLE_PLAIN, "%s %s: %s on GPUs, %s to launch, %s waited for.",
             figure_count(operations).text, plural(operations, "operation", "operations"),
             figure_duration(work_s).text, figure_duration(sheet_number(&totals, 0, "launch_s")).text,
             figure_duration(sheet_number(&totals, 0, "wait_s")).text);
    print_limits(page, &totals);
}
