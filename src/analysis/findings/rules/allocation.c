// What to ask Slurm for next time.
#include "analysis/findings/rules/rules.h"
#include "analysis/findings/sizing.h"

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
