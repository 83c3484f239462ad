#include "analysis/query/stretch.h"

#include "analysis/figures.h"

#include <ctype.h>
#include <string.h>

// NaN unless it is digits with at most one point.
static double take_number(const char **text)
{
    size_t length = strspn(*text, "0123456789.");
    char *end;
    double number = strtod(*text, &end);
    *text += length;
    return length && end == *text ? number : NAN;
}

// As Slurm writes an elapsed time: [[days-]hours:]minutes:seconds (sacct(1), Elapsed).
static double parse_clock(const char *text)
{
    bool has_days = strchr(text, '-');
    double days = has_days ? take_number(&text) : 0;
    if (has_days && *text++ != '-')
        return NAN;
    double seconds = take_number(&text);
    int colons = 0;
    for (; colons < 2 && *text == ':'; colons++) {
        text++;
        seconds = 60 * seconds + take_number(&text);
    }
    return *text || (has_days && colons < 2) ? NAN : 86400 * days + seconds;
}

double time_parse(const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"d", 86400}, {"h", 3600}, {"min", 60}, {"m", 60}, {"s", 1}, {"ms", 1e-3}};
    if (!text[strspn(text, "0123456789.:-")])
        return parse_clock(text);
    double seconds = 0;
    // Units come largest first, and each number has one: "1h30" could mean minutes or seconds.
    for (size_t unit = 0; *text; unit++) {
        double number = take_number(&text);
        size_t length = 0;
        while (isalpha((unsigned char)text[length]))
            length++;
        while (unit < COUNT_OF(units) &&
               (strlen(units[unit].name) != length || strncasecmp(text, units[unit].name, length) != 0))
            unit++;
        if (unit == COUNT_OF(units))
            return NAN;
        seconds += number * units[unit].seconds;
        text += length;
    }
    return seconds;
}

static uint32_t nearest_edge(const struct bins *slices, double time_us)
{
    uint32_t bin = bin_at(slices, time_us);
    return bin + (2 * time_us > slices->edges_us.items[bin] + slices->edges_us.items[bin + 1]);
}

static void cut_totals(struct analysis *analysis)
{
    const struct stretch *stretch = &analysis->stretch;
    struct totals *job = &analysis->job;
    job->usage = (struct usage){0};
    job->wall_us = stretch->end_us - stretch->start_us;
    job->peak_bytes = NAN;
    uint32_t kept = 0;
    TABLE_EACH (const struct slice, slice, &analysis->timeline) {
        if (slice->end_us <= stretch->start_us || slice->end_us > stretch->end_us)
            continue;
        usage_add(&job->usage, &slice->usage, 1);
        job->peak_bytes = fmax(job->peak_bytes, cell_nonzero(slice->memory_max_bytes).number);
        *(struct slice *)table_row(&analysis->timeline, kept++) = *slice;
    }
    analysis->timeline.count = kept;
    job->rank_wall_us = 0;
    for (uint32_t id = 1; id <= job->rank_count; id++) {
        double wall_us = (double)job->ranks[id].wall_us;
        job->rank_wall_us += wall_us * stretch_share(analysis, when_between(analysis, id, 0, wall_us));
    }
}

void stretch_select(struct analysis *analysis)
{
    const struct selection *selection = &analysis->selection;
    analysis->slices = bins_of_steps(analysis, analysis->profile->is_folded ? MOST_STEPS : UINT32_MAX);
    const struct bins *slices = &analysis->slices;
    double from_us = selection->from ? 1e6 * time_parse(selection->from) : 0;
    double to_us = selection->to ? 1e6 * time_parse(selection->to) : INFINITY;
    uint32_t first = nearest_edge(slices, from_us), end = nearest_edge(slices, to_us);
    if (first >= end) {
        double middle_us = (from_us + to_us) / 2;
        first = bin_at(slices, middle_us);
        end = first + 1;
    }
    if (end - first == bins_count(slices))
        return;
    analysis->stretch =
        (struct stretch){true, first, end, slices->edges_us.items[first], slices->edges_us.items[end]};
    cut_totals(analysis);
}

struct error *stretch_check(const struct analysis *analysis)
{
    const struct selection *selection = &analysis->selection;
    const struct bins *slices = &analysis->slices;
    if (!selection->from && !selection->to)
        return NULL;
    double from_s = selection->from ? time_parse(selection->from) : 0;
    double end_s = slices->edges_us.items[bins_count(slices)] / 1e6;
    if (selection->to && time_parse(selection->to) <= from_s)
        return error_new("--to %s is not after %s%s", selection->to,
                         selection->from ? "--from " : "the start", selection->from ?: "");
    if (analysis->profile->is_folded && !analysis->profile->most_steps)
        return error_new(
            "a merged file has no times; --from and --to need the folder with the ranks' own files");
    if (from_s >= end_s)
        return error_new("--from %s is past the end of the profile, at %s s", selection->from,
                         figure_seconds(end_s).text);
    return NULL;
}

double stretch_share(const struct analysis *analysis, struct when when)
{
    const struct stretch *stretch = &analysis->stretch;
    if (!stretch->is_part)
        return 1;
    struct overlap all = overlaps_of(&analysis->slices, when);
    if (all.whole_us <= 0)
        return all.bin >= stretch->first && all.bin < stretch->end;
    return fmax(0, fmin(all.end_us, stretch->end_us) - fmax(all.start_us, stretch->start_us)) / all.whole_us;
}

struct when when_written(const struct analysis *analysis, uint32_t rank, uint64_t time_us)
{
    double start_us = analysis->slices.edges_us.items[bin_of_row(&analysis->slices, rank, time_us)];
    return (struct when){start_us, start_us};
}
