#include "analysis/charts/ranks.h"

enum { MOST_HEAT_CELLS = 400000 };

static struct heat heat_new(const struct bins *bins)
{
    uint32_t first = bins->analysis->job.first_rank->number, last = first;
    TABLE_EACH (const struct rank, rank, &bins->analysis->profile->tables[ROW_RANK])
        last = MAX(last, rank->number);
    uint32_t group = (last - first) / (MOST_HEAT_CELLS / bins_count(bins)) + 1,
             rows = (last - first) / group + 1;
    return (struct heat){curve_new(bins, CURVE_MEAN, rows), first, last, group, rows};
}

static size_t row_of(const struct heat *heat, uint32_t rank)
{
    return (profile_rank(heat->curve.bins->analysis->profile, rank)->number - heat->first) / heat->group;
}

struct heat heat_of_use(const struct bins *steps, const struct wall_split *splits, enum wall_use shown)
{
    struct heat heat = heat_new(steps);
    uint32_t count = bins_count(steps);
    for (size_t i = count; i < (size_t)count * (steps->analysis->job.rank_count + 1); i++)
        for (enum wall_use use = 0; use < WALL_USES; use++)
            curve_add_to_bin(&heat.curve, row_of(&heat, (uint32_t)(i / count)), i % count,
                             use == shown ? 100 : 0, splits[i].us[use]);
    return heat;
}

struct heat heat_of_readings(const struct bins *bins, enum heat_reading which)
{
    struct heat heat = heat_new(bins);
    TABLE_EACH (const struct reading, reading, &bins->analysis->profile->tables[ROW_READING]) {
        double span_us = (double)reading->span_us;
        const double values[] = {fmin(100, 100 * (double)reading->mpi_us / span_us),
                                 100 * ((double)reading->user_us + (double)reading->system_us) / span_us,
                                 cell_nonzero((double)reading->memory_mean_kib / 1024).number};
        if (reading->rank)
            curve_add(&heat.curve, row_of(&heat, reading->rank),
                      when_until(bins->analysis, reading->rank, reading->time_us, reading->span_us),
                      values[which]);
    }
    return heat;
}

struct curve curve_of_use(const struct bins *steps, const struct wall_split *splits, enum wall_use use)
{
    struct curve curve = curve_new(steps, CURVE_MEAN, 1);
    uint32_t count = bins_count(steps);
    for (size_t i = count; i < (size_t)count * (steps->analysis->job.rank_count + 1); i++)
        curve_add_to_bin(&curve, 0, i % count, splits[i].us[use], 1);
    return curve;
}
