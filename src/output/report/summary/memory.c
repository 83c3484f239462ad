// Who held the memory, in the summary.
#include "analysis/gpu/memory.h"
#include "analysis/figures.h"
#include "analysis/findings/hosts.h"
#include "analysis/gpu/devices.h"
#include "analysis/job/resources.h"
#include "analysis/memory/lines.h"
#include "analysis/memory/refusals.h"
#include "core/alloc.h"
#include "output/report/summary/sections.h"
#include "output/report/text.h"

enum { MOST_ROWS = 5, LEAST_PERCENT = 3 };

static const struct field shown_fields[] = {
    {"resident", FIELD_BYTES},
    {"file", FIELD_PLACE},
    {"line", FIELD_INTEGER},
    {"what", FIELD_TEXT},
    {"remark", FIELD_TEXT},
    {"stale", FIELD_FLAG, .marks_stale = true},
    {0},
};

static char *remark_on(const struct memory_row *row)
{
    if (row->growth_bytes_per_s > 0)
        return text_format("growing, %s/s", figure_bytes(row->growth_bytes_per_s).text);
    if (row->rank_max_bytes > 1.5 * row->rank_mean_bytes)
        return text_format("%s on rank %.0f", figure_bytes(row->rank_max_bytes).text, row->max_rank);
    if (row->allocated_bytes > 1.5 * row->resident_bytes)
        return text_format("of %s %s", figure_bytes(row->allocated_bytes).text,
                           row->key.kind == HOLDING_FILE ? "mapped" : "allocated");
    return NULL;
}

// By the kinds of rows, what a cgroup's count and a sum over processes would each make of them. See Slurm's
// cgroup_v1.c (total_rss), cgroup_v2.c (memory.current) and common_jag.c (each process's resident size).
static void compare_with_slurm(struct page *page, const struct analysis *analysis, const struct sheet *lines)
{
    double percents[HOLDING_KINDS] = {0};
    SHEET_EACH (memory_row, row, lines)
        percents[row->key.kind] += row->percent;
    const struct usage *usage = &analysis->job.usage;
    const char *why = percents[HOLDING_TMPFS] > 10
                          ? "may be lower, since it can leave out files in memory, which count against --mem"
                      : usage->disk_read_bytes + usage->disk_written_bytes > memory_range(analysis).max / 2
                          ? "may be higher, since it can include the page cache, which does not need --mem"
                      : percents[HOLDING_SHARED] + percents[HOLDING_FILE] > 10 &&
                              profile_count(analysis->profile, ROW_PROCESS) > 2
                          ? "may be higher, since it can count shared pages once for each process"
                          : NULL;
    if (why && profile_count(analysis->profile, ROW_ALLOCATION))
        page_say(page, STYLE_FAINT, "  Slurm's MaxRSS %s.", why);
}

static void print_refusal(struct page *page, const struct refusal_row *refusal)
{
    AUTO(buffer_free) struct buffer where = {0};
    if (refusal->place.file)
        figure_append_place(&where, refusal->place.file, refusal->place.line);
    else
        buffer_text(&where, refusal->place.function);
    page_say(page, STYLE_ALARM, "Allocating %s%s failed at %s  %s", figure_bytes(refusal->size_bytes).text,
             refusal->gpu ? " on the GPU" : "", where.bytes, refusal->place.source ?: "");
}

// False if no row is worth showing.
static bool print_holders(struct page *page, const struct sheet *lines, const char *heading, double bytes)
{
    AUTO(sheet_free) struct sheet shown = sheet_new(lines->profile, shown_fields);
    SHEET_EACH (memory_row, row, lines)
        if (row->growth_bytes_per_s > 0 || (shown.row_count < MOST_ROWS && row->percent >= LEAST_PERCENT))
            sheet_add(&shown,
                      (union cell[]){cell_number(row->resident_bytes), cell_text(row->place.file),
                                     cell_number(row->place.line), cell_text(row->what),
                                     sheet_keep(&shown, remark_on(row)), cell_number(row->place.stale)});
    if (!shown.row_count)
        return false;
    page_say(page, STYLE_HEADING, "%s %s", heading, figure_bytes(bytes).text);
    text_print_sheet(page, &shown, &(struct layout){{"resident", "file", "what", "remark"}, .is_bare = true},
                     shown.row_count);
    return true;
}

// It matters if it ran out, keeps growing, or fills half of a device.
double section_gpu_memory(struct page *page, const struct analysis *analysis, NO_WALL)
{
    if (!profile_count(analysis->profile, ROW_GPU) || analysis_is_narrowed(analysis))
        return 0;
    AUTO(sheet_free) struct sheet refusals = query_run(analysis, &refusals_table);
    const struct refusal_row *refusal = refusal_fatal(&refusals);
    bool has_failed = refusal && refusal->gpu;
    AUTO(sheet_free) struct sheet lines = query_run(analysis, &gpu_memory_table);
    AUTO(sheet_free) struct sheet devices = query_run(analysis, &gpu_devices_table);
    double bytes = 0, room_bytes = 0;
    SHEET_EACH (memory_row, row, &lines)
        bytes += row->resident_bytes;
    SHEET_EACH (gpu_row, device, &devices)
        room_bytes = fmax(room_bytes, device->gauges[GAUGE_MEMORY].limit);
    double share = fmin(bytes / analysis->job.rank_count / room_bytes, 1);
    if (has_failed)
        print_refusal(page, refusal);
    if ((has_failed || share >= 0.5 || memory_fastest_growing(&lines)) &&
        print_holders(page, &lines,
                      has_failed ? "GPU memory in use at that moment:" : "GPU memory at its peak of",
                      bytes) &&
        lines.caveat)
        page_say(page, STYLE_FAINT, "%s", lines.caveat);
    return has_failed ? INFINITY : analysis->job.wall_us / 1e6 * share / 2;
}

double section_memory(struct page *page, const struct analysis *analysis, NO_WALL)
{
    const struct totals *job = &analysis->job;
    AUTO(sheet_free) struct sheet refusals = query_run(analysis, &refusals_table);
    const struct refusal_row *refusal = refusal_fatal(&refusals);
    refusal = refusal && !refusal->gpu ? refusal : NULL;
    if (refusal)
        print_refusal(page, refusal);
    AUTO(hosts_free) struct hosts *hosts = hosts_measure(analysis, 1);
    bool is_full = hosts->fullest && host_is_nearly_full(hosts->fullest);
    bool leads = refusal || job->fate == FATE_OUT_OF_MEMORY || (is_full && !totals_succeeded(job));
    struct range memory = memory_range(analysis);
    if (analysis_is_narrowed(analysis) || !(leads || is_full || memory_matters(analysis)))
        return leads ? INFINITY : 0;

    AUTO(sheet_free) struct sheet lines = query_run(analysis, &memory_lines_table);
    if (print_holders(page, &lines, "Memory at its peak of", memory.max))
        compare_with_slurm(page, analysis, &lines);
    // It costs no time, so its place among the sections is by how much of the limit it takes.
    return leads ? INFINITY : job->wall_us / 1e6 * fmin(memory.max / memory.limit, 1);
}
