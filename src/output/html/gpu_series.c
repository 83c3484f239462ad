// The series of the GPU's tables.
#include "analysis/gpu/host.h"
#include "analysis/mpi/rank_times.h"
#include "analysis/site.h"
#include "output/html/fillers.h"
#include "output/html/growth.h"

static double offset_us(const struct filling *filling, uint32_t rank)
{
    return (double)filling->analysis->job.ranks[rank].offset_us;
}

// A GPU's tallies grow when its driver hands over a batch of records, but its spans have their true times.
void fill_gpu_work(const struct filling *filling)
{
    enum { TIME, CALLS };
    const struct profile *profile = filling->analysis->profile;
    struct series *series = filling->series;
    series_measure(series, (struct measure[]){{"time_s", FIELD_DURATION}, {"calls", FIELD_COUNT}, {0}});
    TABLE_EACH (const struct gpu_span, span, &profile->tables[ROW_GPU_SPAN]) {
        uint32_t row = row_index_find(filling->rows, (union cell[]){cell_string(profile, span->name)});
        uint32_t rank = profile_process(profile, span->process)->rank;
        double start_us = offset_us(filling, rank) + (double)span->start_ns / 1e3;
        double busy_s = ((double)span->duration_ns - (double)span->gaps_ns) / 1e9;
        uint32_t bin = profile->is_folded ? bin_of_row(series->bins, rank, span->start_ns / 1000)
                                          : overlaps_of(series->bins, start_us, start_us).bin;
        series_add(series, bin, row, CALLS, span->count);
        if (profile->is_folded)
            series_add(series, bin, row, TIME, busy_s);
        else
            series_spread(series, start_us, start_us + (double)span->duration_ns / 1e3, row, TIME, busy_s);
        if (span->count > 1)
            series->caveat = "In a long trace, short operations count as their longest neighbour.";
    }
}

void fill_gpu_idle(const struct filling *filling)
{
    const struct profile *profile = filling->analysis->profile;
    struct series *series = filling->series;
    series_measure(series, (struct measure[]){{"time_s", FIELD_DURATION}, {0}});
    if ((series->lack = growth_lack(filling->analysis)))
        return;
    AUTO(site_rows_free) struct site_rows rows = site_rows_new(filling);
    TABLE_EACH (const struct gpu_idle, idle, &profile->tables[ROW_GPU_IDLE]) {
        struct site site = gpu_idle_site(rows.by_stack, idle);
        double from_us = offset_us(filling, rank_of_thread(profile, idle->thread));
        double start_us = from_us + (double)idle->since_us, end_us = from_us + (double)idle->time_us;
        series_spread(series, start_us, end_us, site_rows_find(&rows, &site), 0,
                      (double)idle->weight_us / 1e6);
        series_note_spread(series, start_us, end_us);
    }
}

enum device_measure { USE, USE_TIME, POWER, POWER_TIME, ENERGY, BUSY, IDLE, MEMORY, JOB_MEMORY, OTHERS };

static double if_known(const struct gpu_reading *reading, enum gpu_known known, double value)
{
    return reading->known & known ? value : NAN;
}

static void add_reading(struct series *series, uint32_t row, double end_us, const struct gpu_reading *reading)
{
    double span_us = (double)reading->span_us;
    for (struct bin_share part = shares_of(series->bins, end_us - span_us, end_us); share_next(&part);) {
        double time_s = part.fraction * span_us / 1e6;
        const double values[] = {
            [USE] = if_known(reading, GPU_KNOWS_UTILISATION, time_s * reading->permille_mean / 1e3),
            [USE_TIME] = if_known(reading, GPU_KNOWS_UTILISATION, time_s),
            [POWER] = if_known(reading, GPU_KNOWS_POWER, time_s * reading->power_mean_mw / 1e3),
            [POWER_TIME] = if_known(reading, GPU_KNOWS_POWER, time_s),
            [ENERGY] = if_known(reading, GPU_KNOWS_ENERGY, part.fraction * (double)reading->energy_mj / 1e3),
            [MEMORY] = if_known(reading, GPU_KNOWS_MEMORY, 1024 * (double)reading->memory_max_kib),
            [JOB_MEMORY] = if_known(reading, GPU_KNOWS_OWNERS, 1024 * (double)reading->job_memory_kib),
            [OTHERS] =
                reading->other_processes ? reading->other_processes : if_known(reading, GPU_KNOWS_OWNERS, 0),
        };
        for (size_t measure = 0; measure < COUNT_OF(values); measure++)
            series_add(series, part.overlap.bin, row, measure, values[measure]);
    }
}

void fill_gpus(const struct filling *filling)
{
    const struct profile *profile = filling->analysis->profile;
    struct series *series = filling->series;
    series_measure(series, (struct measure[]){{"use_s", FIELD_DURATION},
                                              {"use_known_s", FIELD_DURATION},
                                              {"power_j", FIELD_RATIO},
                                              {"power_known_s", FIELD_DURATION},
                                              {"energy_j", FIELD_RATIO},
                                              {"busy_s", FIELD_DURATION},
                                              {"idle_s", FIELD_DURATION},
                                              {"memory_max_bytes", FIELD_BYTES, true},
                                              {"job_memory_bytes", FIELD_BYTES, true},
                                              {"other_processes", FIELD_INTEGER, true},
                                              {0}});
    VEC_PUSH(&series->quotients, (struct quotient){"utilisation_mean_percent", "use_s", "use_known_s", 100});
    VEC_PUSH(&series->quotients, (struct quotient){"power_mean_w", "power_j", "power_known_s", 1});
    TABLE_EACH (const struct gpu_reading, reading, &profile->tables[ROW_GPU_READING])
        add_reading(series,
                    row_index_find(filling->rows, (union cell[]){cell_string(profile, reading->uuid)}),
                    offset_us(filling, reading->rank) + (double)reading->time_us, reading);
    TABLE_EACH (const struct gpu_busy, busy, &profile->tables[ROW_GPU_BUSY]) {
        uint32_t row = row_index_find(filling->rows, (union cell[]){cell_string(profile, busy->uuid)});
        double end_us = offset_us(filling, busy->rank) + (double)busy->time_us;
        double span_us = (double)busy->span_us, busy_s = (double)busy->busy_ns / 1e9;
        series_spread(series, end_us - span_us, end_us, row, BUSY, busy_s);
        series_spread(series, end_us - span_us, end_us, row, IDLE, span_us / 1e6 - busy_s);
    }
}
