// What to ask Slurm for next time.
#include "analysis/findings/rules/rules.h"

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
static double cores_needed(struct evidence *evidence)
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

// NaN for a plain command on several tasks' cores, which may have started those tasks itself.
static double cores_to_ask_for(const struct evidence *evidence, const struct allocation *asked, double cores)
{
    double each = MAX(asked->cpus_per_task, 1);
    return !evidence->analysis->job.first_rank->launcher && cores > each && asked->cpus > each ? NAN : cores;
}

bool judge_allocation(struct evidence *evidence, struct finding *finding)
{
    static const double memory_margin = 1.25, least_mib = 100, time_margin = 1.5, spare_s = 60;
    const struct totals *job = &evidence->analysis->job;
    const struct host *host = evidence_hosts(evidence)->fullest;
    if (!totals_succeeded(job) || !job->is_complete || !host || !host->allocation)
        return false;
    const struct allocation *asked = host->allocation;
    double peak_mib = host->peak_bytes / 0x1p20, asked_mib = (double)asked->memory_mib;
    double mib = round_up(fmax(least_mib, memory_margin * peak_mib));
    double minutes = round_up((time_margin * evidence->wall_s + spare_s) / 60);
    double needed = cores_needed(evidence);
    double cores = cores_to_ask_for(evidence, asked, needed), asked_cores = MAX(asked->cpus_per_task, 1);
    if (asked_mib >= 1.1 * peak_mib && asked_mib <= 2 * mib &&
        (double)asked->time_limit_s <= 3 * 60 * minutes && !(cores > asked_cores || asked_cores >= 2 * cores))
        return false;
    AUTO(text_free)
    char *limit = asked_mib > 0 ? text_format(" of its %s", figure_bytes(0x1p20 * asked_mib).text) : NULL;
    AUTO(text_free) char *option = isnan(cores) ? NULL : text_format(" --cpus-per-task=%.0f", cores);
    finding->text =
        text_format("Under Slurm, this command took %s s and %s%s on a node, and needs %.0f %s%s.",
                    figure_seconds(evidence->wall_s).text, figure_bytes(host->peak_bytes).text, limit ?: "",
                    needed, plural(needed, "core", "cores"), job->rank_count > 1 ? " for each task" : "");
    finding->advice =
        text_format("For the same input, ask for --mem=%.0fM%s --time=%.0f:%02.0f:00, plus what the "
                    "rest of the script needs.",
                    mib, option ?: "", floor(minutes / 60), fmod(minutes, 60));
    return true;
}
