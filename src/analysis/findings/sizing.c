#include "analysis/findings/sizing.h"

#include "core/alloc.h"

// The most by which a rank's run would grow with so many cores, as a share of it. Spinning needs none.
static double slowdown_with(const struct evidence *evidence, double cores)
{
    const struct analysis *analysis = evidence->analysis;
    double working = 1 - analysis->spin_us / fmax(1, analysis->cpu_us), most = 0;
    AUTO(alloc_free)
    double *more_us = alloc_zeroed(profile_count(analysis->profile, ROW_RANK), sizeof *more_us);
    TABLE_EACH (const struct reading, reading, &analysis->profile->tables[ROW_READING]) {
        double span_us = (double)reading->span_us,
               used_us = (double)reading->user_us + (double)reading->system_us;
        double wanted_us = fmin(working * used_us * evidence->stretch, span_us * reading->threads);
        more_us[reading->rank] += wanted_us / cores > 1.25 * span_us ? wanted_us / cores - span_us : 0;
        most = fmax(most, more_us[reading->rank] / analysis->job.wall_us);
    }
    return most;
}

// A short burst of threads is not worth cores that idle for the rest of the run.
double cores_needed(struct evidence *evidence)
{
    double cores = evidence_hosts(evidence)->peak_cores;
    while (cores > 1 && slowdown_with(evidence, ceil(cores / 2)) <= 0.15)
        cores = ceil(cores / 2);
    return cores;
}

// To two digits.
static double round_up(double value)
{
    double unit = pow(10, fmax(0, floor(log10(value)) - 1));
    return ceil(value / unit) * unit;
}

double cores_to_ask_for(const struct evidence *evidence, const struct allocation *asked, double cores)
{
    double each = MAX(asked->cpus_per_task, 1);
    return !evidence->analysis->job.first_rank->launcher && cores > each && asked->cpus > each ? NAN : cores;
}

double mib_to_ask_for(double peak_bytes)
{
    static const double margin = 1.25, least_mib = 100;
    return round_up(fmax(least_mib, margin * peak_bytes / 0x1p20));
}

double minutes_to_ask_for(double wall_s)
{
    static const double margin = 1.5, spare_s = 60;
    return round_up((margin * wall_s + spare_s) / 60);
}
