#include "analysis/mpi_calls.h"
#include "analysis/rank_times.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"
#include "html/charts.h"

enum { MOST_HEAT_CELLS = 400000, MOST_MATRIX_CELLS = 150000 };

// Means over time and over `group` neighbouring ranks, by their numbers and then by bin.
struct heat {
    const struct bins *bins;
    uint32_t first, group, rows;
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
    return (struct heat){
        bins, first, group, rows, alloc_zeroed(size, sizeof(double)), alloc_zeroed(size, sizeof(double))};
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
    buffer_format(&page->text, "{\"first\":%u,\"group\":%u,\"bins\":%u", heat->first, heat->group,
                  bins_count(heat->bins));
    put_integers(page, "values", heat->sums, size);
    buffer_text(&page->text, "}");
    alloc_free(&heat->sums);
    alloc_free(&heat->weights);
}

static void put_activity_heat(struct page *page, const char *key, const struct charted *charted,
                              enum wall_use shown)
{
    struct heat heat = heat_new(charted->fine);
    uint32_t count = bins_count(charted->fine);
    for (size_t i = count; i < (size_t)count * (charted->fine->analysis->job.rank_count + 1); i++)
        for (enum wall_use use = 0; use < WALL_USES; use++) {
            double time_us = charted->splits[i].us[use];
            heat_add(&heat, (uint32_t)(i / count), i % count, use == shown ? 100 * time_us : 0, time_us);
        }
    put_heat(page, key, &heat);
}

void put_heat_maps(struct page *page, const struct charted *charted)
{
    const struct analysis *analysis = charted->bins->analysis;
    if (analysis->job.rank_count < 2)
        return;
    put_key(page, "heat");
    buffer_text(&page->text, "{");
    put_activity_heat(page, "mpi_percent", charted, WALL_MPI);
    put_activity_heat(page, "computing_percent", charted, WALL_COMPUTING);
    struct heat cpu = heat_new(charted->bins), memory = heat_new(charted->bins);
    TABLE_EACH (const struct reading, reading, &analysis->profile->tables[ROW_READING]) {
        double end_us = (double)analysis->job.ranks[reading->rank].offset_us + (double)reading->time_us;
        double percent =
            100 * ((double)reading->user_us + (double)reading->system_us) / (double)reading->span_us;
        for (struct overlap part = overlaps_of(charted->bins, end_us - (double)reading->span_us, end_us);
             overlap_next(&part);) {
            heat_add(&cpu, reading->rank, part.bin, percent * part.time_us, part.time_us);
            heat_add(&memory, reading->rank, part.bin, (double)reading->memory_mean_kib / 1024 * part.time_us,
                     reading->memory_mean_kib ? part.time_us : 0);
        }
    }
    put_heat(page, "cpu_percent", &cpu);
    put_heat(page, "memory_mib", &memory);
    buffer_text(&page->text, "}");
}

struct traffic {
    uint32_t from, to;
    uint64_t bin;
    double sums[PEER_BYTES + 1];
};

// Between blocks of ranks. It stops early once there is too much.
static struct table add_up_traffic(const struct bins *bins, uint64_t block)
{
    const struct profile *profile = bins->analysis->profile;
    struct table cells = TABLE_OF(struct traffic, sums);
    TABLE_EACH (const struct count, count, &profile->tables[ROW_COUNT]) {
        const struct tally *tally = mpi_tally(bins->analysis, count->tally, TALLY_MPI_PEER);
        if (!tally || count->counter > PEER_BYTES || cells.count > MOST_MATRIX_CELLS)
            continue;
        struct traffic key = {(tally->key >> PEER_SENDER_SHIFT) / block, (uint32_t)tally->key / block,
                              bin_of_row(bins, rank_of_thread(profile, tally->thread), count->time_us)};
        ((struct traffic *)table_upsert(&cells, &key, NULL))->sums[count->counter] += (double)count->value;
    }
    return cells;
}

void put_matrix(struct page *page, const struct bins *fine)
{
    uint64_t block = 1;
    AUTO(table_free) struct table cells = add_up_traffic(fine, block);
    while (cells.count > MOST_MATRIX_CELLS) {
        table_free(&cells);
        cells = add_up_traffic(fine, block *= 2);
    }
    if (!cells.count || fine->analysis->job.rank_count < 2)
        return;
    put_key(page, "matrix");
    buffer_format(&page->text, "{\"block\":%ju,\"cells\":[", (uintmax_t)block);
    TABLE_EACH (const struct traffic, cell, &cells) {
        double values[] = {(double)cell->bin, cell->from, cell->to, cell->sums[PEER_BYTES],
                           cell->sums[PEER_MESSAGES]};
        for (size_t i = 0; i < COUNT_OF(values); i++)
            put_integer(page, values[i]);
    }
    buffer_text(&page->text, "]}");
}
