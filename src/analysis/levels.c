#include "analysis/levels.h"

#include "analysis/query/stretch.h"
#include "base/clock.h"
#include "core/alloc.h"

static void add_level(level_list *levels, struct level level, const char *name, const char *unit,
                      double value)
{
    level.name = name;
    level.unit = unit;
    level.value = value;
    if (level.process && isfinite(value))
        VEC_PUSH(levels, level);
}

static double if_known(const struct gpu_reading *reading, enum gpu_known what, double value)
{
    return reading->known & what ? value : NAN;
}

level_list levels_over_time(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) uint32_t *firsts = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *firsts);
    for (uint32_t id = profile_count(profile, ROW_PROCESS) - 1; id > 0; id--)
        if (analysis->processes[id].is_selected)
            firsts[profile_process(profile, id)->rank] = id;

    level_list levels = {0};
    TABLE_EACH (const struct reading, reading, &profile->tables[ROW_READING]) {
        struct level at = {analysis->job.ranks[reading->rank].offset_us +
                               since(reading->span_us, reading->time_us),
                           firsts[reading->rank], ""};
        double span_us = (double)reading->span_us;
        if (!analysis_selects_time(analysis, reading->rank, reading->time_us))
            continue;
        add_level(&levels, at, "CPU", "cores", (double)(reading->user_us + reading->system_us) / span_us);
        add_level(&levels, at, "Memory", "MiB", cell_nonzero((double)reading->memory_mean_kib / 1024).number);
        add_level(&levels, at, "Read", "MB/s", (double)reading->read_bytes / span_us);
        add_level(&levels, at, "Written", "MB/s", (double)reading->written_bytes / span_us);
    }
    TABLE_EACH (const struct gpu_reading, reading, &profile->tables[ROW_GPU_READING]) {
        struct level at = {analysis->job.ranks[reading->rank].offset_us +
                               since(reading->span_us, reading->time_us),
                           firsts[reading->rank], profile_string(profile, reading->uuid)};
        if (!analysis_selects_time(analysis, reading->rank, reading->time_us))
            continue;
        add_level(&levels, at, "use", "%",
                  if_known(reading, GPU_KNOWS_UTILISATION, reading->permille_mean / 10.0));
        add_level(&levels, at, "memory", "MiB",
                  if_known(reading, GPU_KNOWS_MEMORY, (double)reading->memory_mean_kib / 1024));
        add_level(&levels, at, "power", "W",
                  if_known(reading, GPU_KNOWS_POWER, reading->power_mean_mw / 1000.0));
    }
    return levels;
}

static int by_start(const void *first, const void *second)
{
    const struct gpu_span *a = first, *b = second;
    return COMPARE(a->start_ns, b->start_ns);
}

span_list spans_in_order(const struct analysis *analysis)
{
    span_list spans = {0};
    TABLE_EACH (const struct gpu_span, row, &analysis->profile->tables[ROW_GPU_SPAN]) {
        struct gpu_span span = *row;
        span.start_ns +=
            analysis->job.ranks[profile_process(analysis->profile, span.process)->rank].offset_us * NS_PER_US;
        struct when when = {(double)span.start_ns / 1e3,
                            ((double)span.start_ns + (double)span.duration_ns) / 1e3};
        if (analysis->processes[span.process].is_selected && stretch_share(analysis, when) > 0)
            VEC_PUSH(&spans, span);
    }
    VEC_SORT(&spans, by_start);
    return spans;
}
