#include "analysis/charts/curve.h"

#include "core/alloc.h"

#include <string.h>

struct curve curve_new(const struct bins *bins, enum curve_kind kind, size_t rows)
{
    size_t size = rows * bins_count(bins);
    struct curve curve = {bins, kind, alloc_zeroed(size, sizeof(double)), alloc_zeroed(size, sizeof(double))};
    while (size--)
        curve.values[size] = NAN;
    return curve;
}

void curve_free(struct curve *curve)
{
    alloc_free(&curve->values);
    alloc_free(&curve->weights);
}

void curve_add_to_bin(struct curve *curve, size_t row, uint32_t bin, double value, double weight)
{
    size_t at = row * bins_count(curve->bins) + bin;
    if (isnan(value) || !(weight > 0))
        return;
    double before = curve->weights[at] > 0 ? curve->values[at] : 0;
    curve->weights[at] += weight;
    curve->values[at] = curve->kind == CURVE_MEAN   ? before + (value - before) * weight / curve->weights[at]
                        : curve->kind == CURVE_PEAK ? fmax(before, value)
                                                    : before + value;
}

void curve_add(struct curve *curve, size_t row, struct when when, double value)
{
    for (struct overlap part = overlaps_of(curve->bins, when); overlap_next(&part);)
        curve_add_to_bin(curve, row, part.bin, curve->kind == CURVE_SUM ? value * part.fraction : value,
                         part.time_us);
}

struct curve curve_of_job(const struct bins *bins, enum job_curve which)
{
    struct curve curve = curve_new(bins,
                                   which == JOB_CPU      ? CURVE_MEAN
                                   : which == JOB_MEMORY ? CURVE_PEAK
                                                         : CURVE_SUM,
                                   1);
    TABLE_EACH (const struct slice, slice, &bins->analysis->timeline) {
        const double values[] = {slice_cpu_percent(slice), cell_nonzero(slice->memory_max_bytes).number,
                                 slice->usage.read_bytes, slice->usage.written_bytes,
                                 slice->usage.user_us + slice->usage.system_us};
        curve_add(&curve, 0, (struct when){slice->start_us, slice->end_us}, values[which]);
    }
    return curve;
}

void curve_take(struct curve curve, double *values)
{
    memcpy(values, curve.values, bins_count(curve.bins) * sizeof *values);
    curve_free(&curve);
}
