// What the job was given and did not use, and what to ask Slurm for next time.
#include "analysis/findings/rules/rules.h"
#include "analysis/findings/sizing.h"

static bool uses_gpus(const struct profile *profile)
{
    TABLE_EACH (const struct gpu, gpu, &profile->tables[ROW_GPU])
        if (gpu->flags & GPU_USED)
            return true;
    return false;
}

// A serial program on a workstation is at no fault. Cores are idle if they were reserved, or if the program
// could use them as it is. Half of them may be the second threads of physical cores, and whoever binds a
// thread means it.
bool judge_idle_cores(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    const struct hosts *hosts = evidence_hosts(evidence);
    if (!hosts->fullest || uses_gpus(analysis->profile) ||
        hosts->fullest->peak_bytes > hosts->fullest->limit_bytes / 2)
        return false;
    const struct allocation *allocation = hosts->fullest->allocation;
    double each = fmax(hosts->peak_cores, evidence_team(evidence)->threads);
    double used = each * hosts->fullest->ranks, given = analysis->job.cpu_limit_percent / 100;
    double parallel_s = evidence_activities(evidence)->own_team_s;
    bool has_openmp = evidence_reaches(evidence, parallel_s, 0.3);
    if (allocation)
        given = analysis->job.rank_count > 1 ? allocation->cpus : fmin(given, allocation->cpus);
    else if (!has_openmp || analysis->job.rank_count > 1 || profile_count(analysis->profile, ROW_BINDING))
        return false;
    bool is_meant = has_openmp || (allocation && allocation->cpus_per_task > 1);
    if (!(2 * used < given || (2 * used == given && each == 1 && is_meant)) ||
        evidence->cpu_s < evidence->run_s / 2)
        return false;
    finding->seconds =
        evidence_wall_s(evidence, has_openmp ? parallel_s : evidence->cpu_s) * (1 - used / given);
    finding->text = text_format("%s %.0f cores%s, and used %.0f.",
                                allocation ? "You reserved" : "The program has OpenMP loops. It had", given,
                                hosts->all.count > 1 ? " on a node" : "", used);
    double share = floor(given / hosts->fullest->ranks);
    finding->advice =
        has_openmp ? text_format("Set OMP_NUM_THREADS=%.0f.", share)
                   : text_format("Ask for --ntasks=%u --cpus-per-task=%.0f, or tell the program to use "
                                 "%.0f threads.",
                                 analysis->job.rank_count, each, share);
    return true;
}

bool judge_allocation(struct evidence *evidence, struct finding *finding)
{
    const struct totals *job = &evidence->analysis->job;
    const struct host *host = evidence_hosts(evidence)->fullest;
    if (!totals_succeeded(job) || !job->is_complete || !host || !host->allocation)
        return false;
    const struct allocation *asked = host->allocation;
    double peak_mib = host->peak_bytes / 0x1p20, asked_mib = (double)asked->memory_mib;
    double mib = mib_to_ask_for(host->peak_bytes);
    double minutes = minutes_to_ask_for(evidence->wall_s);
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
