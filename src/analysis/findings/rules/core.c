// How the job's threads fit the cores. A thread that is ready to run counts as wanting a
// core whether it got one or not, since other work may run on the machine.
#include "analysis/findings/rules/rules.h"
#include "base/clock.h"
#include "core/match.h"

#include <string.h>

// The threads of one host that may use the same cores.
struct crowd {
    uint32_t host, cpu_list; // strings
    double cores, rank_cores;
    double threads, processes, ranks; // that are busy for most of the run
    double unblocked;                 // of those threads: they hardly ever wait for anything but a core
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
    AUTO(table_free) struct table members = SET_OF(uint32_t[2]);
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++) {
        const struct thread_account *thread = &analysis->threads[id];
        double life_us = (double)since(profile_thread(profile, id)->start_us, thread->end_us);
        double ready_us = (double)(thread->running_us + thread->starved_us);
        if (life_us < analysis->job.wall_us / 2 || ready_us < life_us / 4)
            continue;
        uint32_t rank_id = rank_of_thread(profile, id);
        const struct rank *rank = profile_rank(profile, rank_id);
        struct crowd *crowd =
            table_upsert(&crowds, &(struct crowd){rank->host, bindings[id].cpu_list ?: rank->cpu_list}, NULL);
        crowd->rank_cores = rank->cpu_limit_percent / 100.0;
        crowd->cores = bindings[id].cores ?: crowd->rank_cores;
        crowd->threads++;
        crowd->unblocked += ready_us >= 0.8 * life_us;
        crowd->processes +=
            table_insert(&members, (uint32_t[]){crowd->cpu_list, profile_thread(profile, id)->process});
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
        // Behind others' work, a thread that is often woken looks busy, since each time it waits for a core.
        bool fills_cores = crowd->running_s >= 0.75 * cores * evidence->wall_s;
        if (cores > 0 && (fills_cores ? crowd->threads : crowd->unblocked) >= 1.5 * cores &&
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
        crowd.ranks > 1 ? "Every rank binds its threads to the same cores. Set OMP_PROC_BIND=false, or let "
                          "the launcher bind the ranks."
                        : "Set OMP_PLACES=cores and OMP_PROC_BIND=spread, and remove any other binding.");
    return true;
}

static bool has_threads_of_mkl(const struct profile *profile)
{
    TABLE_EACH (const struct module, module, &profile->tables[ROW_MODULE])
        if (fits_pattern(profile_string(profile, module->path), "*/libmkl_@(intel|gnu)_thread.*"))
            return true;
    return false;
}

// The variable that sets the size of the pool that is most at work or spinning. Null if it is none that has
// one.
static const char *pool_variable(struct evidence *evidence)
{
    static const char *const variables[RUNTIME_OF_CALLER] = {[RUNTIME_OPENMP] = "OMP_NUM_THREADS",
                                                             [RUNTIME_OPENBLAS] = "OPENBLAS_NUM_THREADS",
                                                             [RUNTIME_MKL] = "MKL_NUM_THREADS"};
    const struct analysis *analysis = evidence->analysis;
    double times_us[RUNTIME_OF_CALLER] = {[RUNTIME_NONE] = analysis->cpu_us / 20};
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_STACK); id++) {
        double time_us = (double)analysis->stacks[id].self_us;
        if (analysis->stacks[id].spin != SPIN_FOR_TEAM) {
            times_us[RUNTIME_OPENMP] += evidence_activities(evidence)->stacks[id].team_function ? time_us : 0;
            continue;
        }
        const char *marker = function_name(analysis->profile, stack_tip(analysis->profile, id)->function);
        for (enum runtime runtime = RUNTIME_OPENMP; runtime < RUNTIME_OF_CALLER; runtime++)
            times_us[runtime] += strstr(marker, runtime_name(runtime)) ? time_us : 0;
    }
    enum runtime most = RUNTIME_NONE;
    for (enum runtime runtime = RUNTIME_OPENMP; runtime < RUNTIME_OF_CALLER; runtime++)
        most = times_us[runtime] > times_us[most] ? runtime : most;
    // MKL's threads are OpenMP's, but its own variable overrides OpenMP's (oneMKL's Developer Guide, "Using
    // Additional Threading Control").
    bool is_for_mkl = most == RUNTIME_OPENMP && evidence_activities(evidence)->own_team_s == 0 &&
                      has_threads_of_mkl(analysis->profile);
    return variables[is_for_mkl ? RUNTIME_MKL : most];
}

// By the names in base/launchers.c, and the launchers' manual pages. MPICH's mpiexec refuses a second
// --bind-to. Intel's goes by the same name, and ignores the option.
static char *advise_on_binding(const char *launcher, double cores)
{
    if (strcmp(launcher, "slurm") == 0)
        return text_format("Give srun the option --cpus-per-task=%.0f", cores);
    if (strcmp(launcher, "pals") == 0)
        return text_format("Give mpiexec the options --depth %.0f --cpu-bind depth", cores);
    if (strcmp(launcher, "aprun") == 0)
        return text_format("Give aprun the option -d %.0f", cores);
    if (strcmp(launcher, "flux") == 0)
        return text_format("Give `flux run` the option --cores-per-task=%.0f", cores);
    if (strcmp(launcher, "mpirun") == 0 || strcmp(launcher, "mpiexec") == 0)
        return text_format("Give %s the option --bind-to none, in place of any other binding%s", launcher,
                           strcmp(launcher, "mpiexec") == 0 ? " (with Intel MPI, set I_MPI_PIN=off)" : "");
    return NULL;
}

// A bound rank either crowds its threads together, or starts only as many as it has cores.
bool judge_launcher_binding(struct evidence *evidence, struct finding *finding)
{
    const struct rank *rank = evidence->analysis->job.first_rank;
    const struct host *host = rank->unbound_cores ? evidence_hosts(evidence)->fullest : NULL;
    if (!host)
        return false;
    double cores = fmin((double)rank->unbound_cores, host->allocation ? host->allocation->cpus : INFINITY);
    double each = floor(cores / host->ranks), bound = rank->cpu_limit_percent / 100.0;
    struct crowd crowd = find_crush(evidence, false);
    double parallel_s = evidence_activities(evidence)->own_team_s;
    bool is_crowded = crowd.threads > crowd.ranks;
    // Half of the cores may be the second threads of physical ones.
    if (!(is_crowded ? each >= 2 * bound : each > 2 * bound && evidence_reaches(evidence, parallel_s, 0.3)))
        return false;
    each = is_crowded ? fmin(each, ceil(crowd.threads / crowd.ranks)) : each;
    AUTO(text_free)
    char *option =
        advise_on_binding(profile_string(evidence->analysis->profile, (uint32_t)rank->launcher), each);
    if (!option)
        return false;
    const char *variable = pool_variable(evidence);
    finding->seconds =
        evidence_wall_s(evidence, is_crowded ? evidence->cpu_s : parallel_s) * (1 - bound / each);
    finding->text = text_format("Each rank is bound to %.0f %s, but %s and could have %.0f cores.", bound,
                                plural(bound, "core", "cores"),
                                is_crowded ? "runs more threads than that" : "has OpenMP loops", each);
    finding->advice =
        variable ? text_format("%s, and set %s=%.0f.", option, variable, each) : text_format("%s.", option);
    return true;
}

// What srun could give each task out of its job's cores; 0 if that is no gain.
static double cores_beyond_step(struct evidence *evidence, const struct crowd *crowd)
{
    const struct host *host = evidence_hosts(evidence)->fullest;
    const char *launcher =
        profile_string(evidence->analysis->profile, (uint32_t)evidence->analysis->job.first_rank->launcher);
    if (!host || !host->allocation || (*launcher && strcmp(launcher, "slurm") != 0))
        return 0;
    double each =
        fmin(floor((double)host->allocation->job_cpus / host->ranks), ceil(crowd->threads / crowd->ranks));
    return each >= 2 * crowd->cores ? each : 0;
}

static char *advise_on_crowd(struct evidence *evidence, const struct crowd *crowd)
{
    double cores = ceil(crowd->cores), each = fmax(1, floor(cores / crowd->processes));
    const char *variable = crowd->threads > crowd->processes ? pool_variable(evidence) : NULL;
    struct buffer advice = {0};
    if (crowd->processes > cores && crowd->ranks > 1)
        buffer_text(&advice, "Start one rank for each core, and let the launcher bind each to its own. ");
    else if (crowd->processes > cores)
        buffer_format(&advice, "Run %.0f %s at a time. ", cores, plural(cores, "process", "processes"));
    if (variable)
        buffer_format(&advice, "Set %s=%.0f. ", variable, each);
    else if (crowd->threads > crowd->processes)
        buffer_format(&advice, "Tell the program to use %.0f %s%s. ", each, plural(each, "thread", "threads"),
                      crowd->processes > 1 ? " in each process" : "");
    double more = cores_beyond_step(evidence, crowd);
    if (more > 0)
        buffer_format(&advice, "Or, if no other step uses the job's cores, give srun --cpus-per-task=%.0f. ",
                      more);
    buffer_truncate(&advice, advice.size - 1);
    return advice.bytes;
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
    double cores = ceil(crowd.cores);
    AUTO(text_free)
    char *whose = crowd.processes > 1 ? text_format(" of %.0f %s", crowd.processes,
                                                    crowd.processes == crowd.ranks ? "ranks" : "processes")
                                      : NULL;
    finding->text = text_format(
        "%.0f busy threads%s share %.0f %s. They waited %s s in total for a free core.", crowd.threads,
        whose ?: "", cores, plural(cores, "core", "cores"), figure_seconds(crowd.starved_s).text);
    finding->advice = advise_on_crowd(evidence, &crowd);
    return true;
}

// Making the pool sleep sooner could slow each of many short calls. Doing without it costs only its work.
bool judge_idle_pool(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    double spin_s = 0, work_s = 0;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_THREAD); id++) {
        const struct thread_account *thread = &analysis->threads[id];
        if (thread->is_main || !thread->spin_us)
            continue;
        spin_s += (double)thread->spin_us / 1e6;
        work_s += (double)since(thread->spin_us, thread->sampled_us) / 1e6;
    }
    if (!evidence_reaches(evidence, spin_s, 0.3) ||
        spin_s < 0.3 * evidence->run_s * analysis->job.rank_count ||
        work_s > 0.05 * evidence->run_s * analysis->job.rank_count)
        return false;
    const char *variable = pool_variable(evidence);
    if (!variable)
        return false;
    finding->text =
        text_format("%.0f%% of the CPU time goes to a pool of threads that spin while they wait. They "
                    "worked for only %s s.",
                    evidence_percent(evidence, spin_s), figure_seconds(work_s).text);
    finding->advice =
        text_format("Set %s=1. The job will take about as long, and needs fewer cores.", variable);
    return true;
}
