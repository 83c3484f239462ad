#include "analysis/charts/ranks.h"

#include "core/alloc.h"

enum { MOST_HEAT_CELLS = 400000 };

static int by_number(const void *first, const void *second, void *profile)
{
    return COMPARE(profile_rank(profile, *(const uint32_t *)first)->number,
                   profile_rank(profile, *(const uint32_t *)second)->number);
}

uint32_t *ranks_in_order(const struct analysis *analysis)
{
    uint32_t count = analysis->job.rank_count, *ids = alloc_zeroed(count + 1ULL, sizeof *ids);
    for (uint32_t i = 0; i < count; i++)
        ids[i] = i + 1;
    qsort_r(ids, count, sizeof *ids, by_number, (void *)analysis->profile);
    return ids;
}

static struct heat heat_new(const struct bins *bins)
{
    uint32_t count = bins->analysis->job.rank_count;
    uint32_t group = (count - 1) / (MOST_HEAT_CELLS / bins_count(bins)) + 1, rows = (count - 1) / group + 1;
    struct heat heat = {curve_new(bins, CURVE_MEAN, rows), group, rows,
                        alloc_zeroed(count + 1ULL, sizeof(uint32_t))};
    AUTO(alloc_free) uint32_t *ids = ranks_in_order(bins->analysis);
    for (uint32_t i = 0; i < count; i++)
        heat.row_of[ids[i]] = i / group;
    return heat;
}

struct heat heat_of_use(const struct bins *steps, const struct wall_split *splits, enum wall_use shown)
{
    struct heat heat = heat_new(steps);
    uint32_t count = bins_count(steps);
    for (size_t i = count; i < (size_t)count * (steps->analysis->job.rank_count + 1); i++)
        for (enum wall_use use = 0; use < WALL_USES; use++)
            curve_add_to_bin(&heat.curve, heat.row_of[i / count], i % count, use == shown ? 100 : 0,
                             splits[i].us[use]);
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
            curve_add(&heat.curve, heat.row_of[reading->rank],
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
