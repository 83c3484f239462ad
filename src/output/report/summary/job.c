// The head of the summary: how the job ended, and what it used.
#include "analysis/figures.h"
#include "analysis/job/resources.h"
#include "core/alloc.h"
#include "output/report/glyphs.h"
#include "output/report/summary/gauge.h"
#include "output/report/summary/sections.h"

#include <string.h>

enum { TITLE_WIDTH = 76 };

char *describe_fate(const struct totals *job)
{
    switch (job->fate) {
    case FATE_EXIT:
        return text_format("exit %u", job->code);
    case FATE_SIGNAL:
        return text_format("killed by %s", figure_signal(job->code).text);
    case FATE_OUT_OF_MEMORY:
        return text_copy("killed: out of memory");
    case FATE_RUNNING:
        return text_copy("still running");
    default:
        return text_copy("ended without notice");
    }
}

void section_title(struct page *page, const struct analysis *analysis)
{
    const struct totals *job = &analysis->job;
    AUTO(text_free) char *fate = describe_fate(job);
    AUTO(buffer_free) struct buffer raw = {0}, command = {0};
    if (job->rank_count > 1)
        buffer_format(&raw, "%u ranks of ", job->rank_count);
    else if (job->first_rank->size > 1)
        buffer_format(&raw, "rank %u of ", job->first_rank->number);
    figure_append_job(&raw, analysis->profile);
    glyphs_append(&command, raw.bytes);
    glyphs_fit(&command, page->width - strlen(fate) - 2, CUT_END);

    size_t used = glyphs_width(command.bytes) + strlen(fate);
    bool is_well = totals_succeeded(job) || job->fate == FATE_RUNNING;
    page_put(page, STYLE_HEADING, command.bytes);
    page_pad(page, MAX(MIN(page->width, TITLE_WIDTH), used + 2) - used);
    page_put(page, is_well ? STYLE_PLAIN : STYLE_ALARM, fate);
    page_end_line(page);
}

void section_stretch(struct page *page, const struct analysis *analysis)
{
    const struct bins *slices = &analysis->slices;
    if (analysis->stretch.is_part)
        page_say(page, STYLE_PLAIN, "This shows only the time from %s s to %s s of the %s s.",
                 figure_seconds(analysis->stretch.start_us / 1e6).text,
                 figure_seconds(analysis->stretch.end_us / 1e6).text,
                 figure_seconds(slices->edges_us.items[bins_count(slices)] / 1e6).text);
}

void section_moment(struct page *page, const struct analysis *analysis)
{
    const struct bins *slices = &analysis->slices;
    const struct stretch *stretch = &analysis->stretch;
    section_title(page, analysis);
    if (stretch->is_part && stretch->end < bins_count(slices))
        page_say(page, STYLE_PLAIN, "This is where it mostly was from %s s to %s s.",
                 figure_seconds(slices->edges_us.items[stretch->end - 1] / 1e6).text,
                 figure_seconds(stretch->end_us / 1e6).text);
    else if (analysis->job.fate != FATE_RUNNING)
        page_say(page, STYLE_PLAIN, "The job has ended. This is where it was last seen.");
}

static void print_time(struct page *page, const struct totals *job, const struct range *cpu)
{
    double cores = cpu->limit / 100;
    int decimals = job->wall_us / 1e6 < 0.1 ? 3 : 2;
    page_say(page, STYLE_PLAIN, "Time     %s s wall   %s s user   %s s system   %s of %s %s busy",
             figure_fixed(job->wall_us / 1e6, decimals).text,
             figure_fixed(job->usage.user_us / 1e6, decimals).text,
             figure_fixed(job->usage.system_us / 1e6, decimals).text, figure_fixed(cpu->mean / 100, 1).text,
             figure_fixed(cores, cores != round(cores)).text, plural(cores, "core", "cores"));
}

// The largest part comes first, and has the darkest shade.
static void print_wall(struct page *page, struct wall_times wall, double wall_s)
{
    enum { BAR_WIDTH = 20, LEAST_PERCENT = 2 };
    static const char *const shades[] = {"█", "▓", "▒", "░"};
    static const char *const phrases[WALL_USES] = {
        [WALL_COMPUTING] = "computing",         [WALL_MPI] = "in MPI",
        [WALL_GPU_WAIT] = "waiting for a GPU",  [WALL_IO] = "reading and writing",
        [WALL_STARVED] = "without a free core", [WALL_WAITING] = "waiting"};
    AUTO(buffer_free) struct buffer bar = {0}, parts = {0};
    double reached = 0;
    long drawn = 0;
    for (size_t place = 0; place < WALL_USES; place++) {
        int most = 0;
        for (int use = 0; use < WALL_USES; use++)
            most = wall.seconds[use] > wall.seconds[most] ? use : most;
        double share = wall.seconds[most] / wall_s;
        if (!(share > 0))
            break;
        wall.seconds[most] = 0;
        for (reached += share; drawn < lround(fmin(reached, 1) * BAR_WIDTH); drawn++)
            buffer_text(&bar, shades[MIN(place, COUNT_OF(shades) - 1)]);
        if (100 * share >= LEAST_PERCENT)
            buffer_format(&parts, "%s%.0f%% %s", parts.size ? "   " : "", 100 * share, phrases[most]);
    }
    if (parts.size && page->width < GAUGE_WIDE_PAGE)
        page_say(page, STYLE_PLAIN, "Wall     %s", parts.bytes);
    else if (parts.size)
        page_say(page, STYLE_PLAIN, "Wall     %s   %s", bar.bytes, parts.bytes);
}

static void print_io(struct page *page, const struct usage *usage)
{
    enum { NOTABLE_BYTES = 1 << 16 }; // more than it takes to load a program
    double read = usage->read_bytes, written = usage->written_bytes;
    double disk_read = usage->disk_read_bytes, disk_written = usage->disk_written_bytes;
    if (read + written + disk_read + disk_written >= NOTABLE_BYTES)
        page_say(page, STYLE_PLAIN, "I/O      %s read (%s from disk)   %s written (%s to disk)",
                 figure_bytes(read).text, figure_bytes(disk_read).text, figure_bytes(written).text,
                 figure_bytes(disk_written).text);
}

static void print_counts(struct page *page, const struct analysis *analysis)
{
    const struct usage *usage = &analysis->job.usage;
    double major = usage->major_faults, threads = peak_threads(analysis);
    double switches = usage->switches;
    AUTO(buffer_free) struct buffer line = {0};
    buffer_format(&line, "Counts   %s page faults (%s major)   %s context %s",
                  figure_count(usage->minor_faults + major).text, figure_count(major).text,
                  figure_count(switches).text, plural(switches, "switch", "switches"));
    if (!isnan(threads))
        buffer_format(&line, "   %s %s", figure_count(threads).text, plural(threads, "thread", "threads"));
    size_t start = page->text.size;
    page_say(page, STYLE_PLAIN, "%s", line.bytes);
    page_mark_row(page, start, PLACE_OF_EXTRA);
}

double section_resources(struct page *page, const struct analysis *analysis, const struct wall_times *wall)
{
    if (isnan(analysis->job.wall_us)) {
        page_say(page, STYLE_PLAIN, "Time     n/a: the profile ends before its first reading.");
        return 0;
    }
    struct range cpu = cpu_range(analysis), memory = memory_range(analysis),
                 machine = machine_memory_range(analysis);
    print_time(page, &analysis->job, &cpu);
    print_wall(page, *wall, analysis->job.wall_us / 1e6);
    if (isnan(memory.max)) {
        page_say(page, STYLE_PLAIN, "Memory   n/a: the profile has no reading of it.");
    } else if (isnan(memory.mean)) {
        page_say(page, STYLE_PLAIN, "Memory   %s at its peak", figure_bytes(memory.max).text);
    } else {
        if (page->width >= GAUGE_WIDE_PAGE)
            page_say(page, STYLE_FAINT, "%19s %8s %8s %8s %8s", "min", "mean", "max", "(sd)", "of");
        gauge_print(page, analysis, &cpu, &(struct gauge){"CPU", "%", 1, cpu_trend, 100});
        gauge_print(page, analysis, &memory, &(struct gauge){"Memory", "MiB", 1 << 20, memory_trend, 1});
        size_t start = page->text.size;
        gauge_print(page, analysis, &machine, &(struct gauge){"Machine RAM", "MiB", 1 << 20});
        page_mark_row(page, start, PLACE_OF_EXTRA);
    }
    print_io(page, &analysis->job.usage);
    print_counts(page, analysis);
    return 0;
}
