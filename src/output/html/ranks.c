#include "core/alloc.h"
#include "output/html/charts.h"

enum { MOST_HEAT_CELLS = 400000 };

// Means over time and over `group` neighbouring ranks, by their numbers and then by bin.
struct heat {
    const struct bins *bins;
    uint32_t first, last, group, rows;
    double *sums, *weights;
};

static struct heat heat_new(const struct bins *bins)
{
    const struct profile *profile = bins->analysis->profile;
    uint32_t first = bins->analysis->job.first_rank->number, last = first;
    for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++)
        last = MAX(last, profile_rank(profile, id)->number);
    uint32_t group = (last - first) / (MOST_HEAT_CELLS / bins_count(bins)) + 1,
             rows = (last - first) / group + 1;
    size_t size = (size_t)rows * bins_count(bins);
    return (struct heat){bins,
                         first,
                         last,
                         group,
                         rows,
                         alloc_zeroed(size, sizeof(double)),
                         alloc_zeroed(size, sizeof(double))};
}

static void heat_add(struct heat *heat, uint32_t rank, uint32_t bin, double sum, double weight)
{
    size_t row = (profile_rank(heat->bins->analysis->profile, rank)->number - heat->first) / heat->group;
    heat->sums[row * bins_count(heat->bins) + bin] += sum;
    heat->weights[row * bins_count(heat->bins) + bin] += weight;
}

// It also frees the map.
static void put_heat(struct page *page, const char *key, struct heat *heat)
{
    size_t size = (size_t)heat->rows * bins_count(heat->bins);
    for (size_t i = 0; i < size; i++)
        heat->sums[i] /= cell_nonzero(heat->weights[i]).number;
    put_key(page, key);
    buffer_format(&page->text, "{\"first\":%u,\"last\":%u,\"group\":%u,\"bins\":%u", heat->first, heat->last,
                  heat->group, bins_count(heat->bins));
    put_integers(page, "values", heat->sums, size);
    buffer_text(&page->text, "}");
    alloc_free(&heat->sums);
    alloc_free(&heat->weights);
}

static void put_use_heat(struct page *page, const char *key, const struct charted *charted,
                         enum wall_use shown)
{
    struct heat heat = heat_new(charted->steps);
    uint32_t count = bins_count(charted->steps);
    for (size_t i = count; i < (size_t)count * (charted->steps->analysis->job.rank_count + 1); i++)
        for (enum wall_use use = 0; use < WALL_USES; use++) {
            double time_us = charted->splits[i].us[use];
            heat_add(&heat, (uint32_t)(i / count), i % count, use == shown ? 100 * time_us : 0, time_us);
        }
    put_heat(page, key, &heat);
}

static void put_reading_heat(struct page *page, const char *key, const struct bins *bins,
                             double (*measure)(const struct reading *reading))
{
    struct heat heat = heat_new(bins);
    TABLE_EACH (const struct reading, reading, &bins->analysis->profile->tables[ROW_READING]) {
        double end_us = (double)bins->analysis->job.ranks[reading->rank].offset_us + (double)reading->time_us;
        double value = measure(reading);
        for (struct overlap part = overlaps_of(bins, end_us - (double)reading->span_us, end_us);
             !isnan(value) && overlap_next(&part);)
            heat_add(&heat, reading->rank, part.bin, value * part.time_us, part.time_us);
    }
    put_heat(page, key, &heat);
}

static double mpi_percent(const struct reading *reading)
{
    return fmin(100, cell_percent((double)reading->mpi_us, (double)reading->span_us).number);
}

static double cpu_percent(const struct reading *reading)
{
    return cell_percent((double)reading->user_us + (double)reading->system_us, (double)reading->span_us)
        .number;
}

static double memory_mib(const struct reading *reading)
{
    return cell_nonzero((double)reading->memory_mean_kib / 1024).number;
}

void put_heat_maps(struct page *page, const struct charted *charted)
{
    const struct analysis *analysis = charted->bins->analysis;
    if (analysis->job.rank_count < 2)
        return;
    put_key(page, "heat");
    buffer_text(&page->text, "{");
    if (analysis->profile->is_folded)
        put_reading_heat(page, "mpi_percent", charted->bins, mpi_percent);
    else
        put_use_heat(page, "mpi_percent", charted, WALL_MPI);
    put_use_heat(page, "computing_percent", charted, WALL_COMPUTING);
    put_reading_heat(page, "cpu_percent", charted->bins, cpu_percent);
    put_reading_heat(page, "memory_mib", charted->bins, memory_mib);
    buffer_text(&page->text, "}");
}
