// How the job's threads fit the cores, and its allocation. A thread that is ready to run counts as wanting a
// core whether it got one or not, so what else runs on the machine makes no difference.
#include "analysis/findings/rules/rules.h"
#include "base/clock.h"

// The threads of one host that may use the same cores.
struct crowd {
    uint32_t host, cpu_list; // strings
    double cores, rank_cores;
    double threads, ranks; // that are busy for most of the run
    double running_s, starved_s;
    uint32_t last_rank;
};

static struct table find_crowds(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free)
    struct binding *bindings = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *bindings);
    TABLE_EACH (const struct binding, binding, &profile->tables[ROW_BINDING])
        bindings[binding->thread] = *binding;
    struct table crowds = TABLE_OF(struct crowd, cores);
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++) {
        const struct thread_account *thread = &analysis->threads[id];
        double life_us = (double)since(profile_thread(profile, id)->start_us, thread->end_us);
        if (life_us < analysis->job.wall_us / 2 ||
            (double)(thread->running_us + thread->starved_us) < life_us / 4)
            continue;
        uint32_t rank_id = rank_of_thread(profile, id);
        const struct rank *rank = profile_rank(profile, rank_id);
        struct crowd *crowd =
            table_upsert(&crowds, &(struct crowd){rank->host, bindings[id].cpu_list ?: rank->cpu_list}, NULL);
        crowd->rank_cores = rank->cpu_limit_percent / 100.0;
        crowd->cores = bindings[id].cores ?: crowd->rank_cores;
        crowd->threads++;
        crowd->ranks += crowd->last_rank != rank_id;
        crowd->last_rank = rank_id;
        crowd->running_s += (double)thread->running_us / 1e6;
        crowd->starved_s += (double)thread->starved_us / 1e6;
    }
    return crowds;
}

// The worst of those that want more cores than they have, and have or lack room among their rank's cores.
static struct crowd find_crush(const struct evidence *evidence, bool has_room)
{
    AUTO(table_free) struct table crowds = find_crowds(evidence->analysis);
    struct crowd worst = {0};
    TABLE_EACH (const struct crowd, crowd, &crowds) {
        double cores = ceil(crowd->cores);
        if (cores > 0 && crowd->threads >= 1.5 * cores &&
            crowd->running_s + crowd->starved_s >= 1.2 * cores * evidence->wall_s &&
            (crowd->threads <= crowd->rank_cores) == has_room && crowd->starved_s > worst.starved_s)
            worst = *crowd;
    }
    return worst;
}

bool judge_shared_core(struct evidence *evidence, struct finding *finding)
{
    const struct profile *profile = evidence->analysis->profile;
    struct crowd crowd = find_crush(evidence, true);
    if (crowd.threads == 0)
        return false;
    finding->seconds = crowd.running_s / crowd.cores - crowd.running_s / crowd.threads;
    finding->text =
        text_format("%.0f busy threads are bound to %s %s of %s, though the job may use %.0f.", crowd.threads,
                    plural(crowd.cores, "core", "cores"), profile_string(profile, crowd.cpu_list),
                    profile_string(profile, crowd.host), crowd.rank_cores);
    finding->advice = text_copy(
        crowd.ranks > 1
            ? "Each rank binds its threads to the same cores: have the launcher give each rank its own."
            : "Give each its own: OMP_PLACES=cores OMP_PROC_BIND=spread, and no taskset or other binding.");
    return true;
}

bool judge_oversubscribed(struct evidence *evidence, struct finding *finding)
{
    struct crowd crowd = find_crush(evidence, false);
    if (crowd.threads == 0)
        return false;
    const struct activity_total *totals = evidence_activities(evidence)->totals;
    double spun_s =
        totals[ACTIVITY_OPENMP].cpu_s + totals[ACTIVITY_YIELDING].cpu_s + totals[ACTIVITY_MPI].cpu_s;
    finding->seconds = evidence_reaches(evidence, spun_s, 0.05) ? evidence_wall_s(evidence, spun_s) : NAN;
    double cores = ceil(crowd.cores), each = floor(cores / crowd.ranks);
    AUTO(text_free) char *whose = crowd.ranks > 1 ? text_format(" of %.0f ranks", crowd.ranks) : NULL;
    finding->text =
        text_format("%.0f busy threads%s share %.0f %s, and waited %s s for one.", crowd.threads, whose ?: "",
                    cores, plural(cores, "core", "cores"), figure_seconds(crowd.starved_s).text);
    if (each < 1)
        finding->advice = text_copy(
            "Start one rank for each core, and see that the launcher binds them to different ones.");
    else
        finding->advice = text_format("Run %.0f %s%s (OMP_NUM_THREADS, OPENBLAS_NUM_THREADS or the program's "
                                      "own setting), or ask for more cores%s.",
                                      each, plural(each, "thread", "threads"), whose ? " in each rank" : "",
                                      evidence->analysis->job.first_rank->launcher ? " for each rank" : "");
    return true;
}

// A rank's peak is a little above a whole number when a helper thread stirs.
static double cores_per_rank(struct evidence *evidence)
{
    return fmax(1, ceil(0.9 * evidence_hosts(evidence)->peak_cores - 0.2));
}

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
    double each = fmax(cores_per_rank(evidence), evidence_team(evidence)->threads);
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
    finding->text = text_format("%s at most %.0f of its %.0f cores%s.",
                                has_openmp ? "The program has OpenMP loops, but used" : "The job used", used,
                                given, hosts->all.count > 1 ? " on a node" : "");
    finding->advice =
        has_openmp
            ? text_format("Set OMP_NUM_THREADS=%.0f.", floor(given / hosts->fullest->ranks))
            : text_copy("Start as many threads, or as many tasks with srun; or ask Slurm for fewer cores.");
    return true;
}

// To two digits.
static double round_up(double value)
{
    double unit = pow(10, fmax(0, floor(log10(value)) - 1));
    return ceil(value / unit) * unit;
}

// NaN for a plain command on several tasks' cores, which may have started those tasks itself.
static double cores_to_ask_for(struct evidence *evidence, const struct allocation *asked)
{
    double cores = cores_per_rank(evidence), each = MAX(asked->cpus_per_task, 1);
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
    double cores = cores_to_ask_for(evidence, asked), asked_cores = MAX(asked->cpus_per_task, 1);
    if (asked_mib >= 1.1 * peak_mib && asked_mib <= 2 * mib &&
        (double)asked->time_limit_s <= 3 * 60 * minutes && !(cores > asked_cores || asked_cores >= 2 * cores))
        return false;
    AUTO(text_free)
    char *limit = asked_mib > 0 ? text_format(" of its %s", figure_bytes(0x1p20 * asked_mib).text) : NULL;
    AUTO(text_free) char *option = isnan(cores) ? NULL : text_format(" --cpus-per-task=%.0f", cores);
    finding->text =
        text_format("Under Slurm, this command took %s s, %s%s on a node, and %.0f %s%s.",
                    figure_seconds(evidence->wall_s).text, figure_bytes(host->peak_bytes).text, limit ?: "",
                    cores_per_rank(evidence), plural(cores_per_rank(evidence), "core", "cores"),
                    job->rank_count > 1 ? " for each task" : "");
    finding->advice =
        text_format("For the same input, ask for --mem=%.0fM%s --time=%.0f:%02.0f:00, plus what the "
                    "rest of the script needs.",
                    mib, option ?: "", floor(minutes / 60), fmod(minutes, 60));
    return true;
}
