#include "analysis/findings/gpu_duty.h"

#include "analysis/findings/evidence.h"
#include "analysis/gpu/collectives.h"
#include "analysis/gpu/sites.h"
#include "analysis/gpu/stretches.h"
#include "core/alloc.h"
#include "core/match.h"

// The steady time is that of the stretches inside `span`.
struct steady {
    gpu_stretches stretches; // but for those that went on starting up
    struct gpu_stretch span; // of all the devices; its uuid is that of one
    struct startups startups;
};

static bool is_steady(const struct steady *steady, struct gpu_stretch window)
{
    return window.end_us > steady->span.start_us && window.start_us < steady->span.end_us &&
           gpu_covered_us_within(&steady->stretches, window) > (window.end_us - window.start_us) / 2;
}

// What one thread did at one stack.
struct doing {
    uint32_t thread, stack;
    uint64_t state;
    double idle_us, steady_us;
};

// The profile does not say when a thread was at a stack while its GPUs idled. But no more of that can fall in
// the steady time than its samples do.
static struct table find_doings(const struct analysis *analysis, const struct steady *steady)
{
    const struct profile *profile = analysis->profile;
    struct table doings = TABLE_OF(struct doing, idle_us);
    TABLE_EACH (const struct gpu_idle, idle, &profile->tables[ROW_GPU_IDLE]) {
        struct doing key = {idle->thread, idle->stack, idle->state};
        ((struct doing *)table_upsert(&doings, &key, NULL))->idle_us += (double)idle->weight_us;
    }
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        struct doing *doing =
            table_find(&doings, &(struct doing){sample->thread, sample->stack, sample->state});
        double end_us = (double)analysis->job.ranks[rank_of_thread(profile, sample->thread)].offset_us +
                        (double)sample->time_us;
        if (doing && !sample->event &&
            is_steady(steady,
                      (struct gpu_stretch){steady->span.uuid, end_us - (double)sample->weight, end_us}))
            doing->steady_us += (double)sample->weight;
    }
    return doings;
}

static bool allocates_on_gpu(const struct profile *profile, uint32_t stack)
{
    for (; stack; stack = profile_stack(profile, stack)->parent)
        if (fits_pattern(function_name(profile, stack_tip(profile, stack)->function),
                         "@(cudaMalloc*|cudaHostAlloc|cudaFree*|cuMem*Alloc*|cuMemFree*)"))
            return true;
    return false;
}

static enum gpu_pause pause_of(struct evidence *evidence, const struct doing *doing, bool has_nccl)
{
    enum activity activity = evidence_activities(evidence)->stacks[doing->stack].kind;
    if (activity == ACTIVITY_MPI)
        return PAUSE_MPI;
    if (has_nccl && evidence->analysis->stacks[doing->stack].spin == SPIN_FOR_GPU)
        return PAUSE_NCCL;
    if (allocates_on_gpu(evidence->analysis->profile, doing->stack))
        return PAUSE_ALLOCATING;
    return doing->state == STATE_RUNNING && activity != ACTIVITY_TRANSFER ? PAUSE_COMPUTING : PAUSE_WAITING;
}

struct cause {
    struct site site;
    uint64_t pause;
    double idle_us;
};

// By frame, the operations that the user's line has launched.
static double *count_launches(struct gpu_sites *sites, bool *has_nccl)
{
    const struct profile *profile = sites->analysis->profile;
    double *launches = alloc_zeroed(profile_count(profile, ROW_FRAME), sizeof *launches);
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        *has_nccl |= tally_is_collective(profile, tally);
        if (tally->kind == TALLY_GPU_WORK)
            launches[gpu_site_of(sites, tally->stack).own_frame] +=
                (double)tallies_get(&sites->analysis->tallies, id, WORK_CALLS);
    }
    return launches;
}

// A line that keeps the GPU waiting for longer than this for each launch is doing something else.
static void choose_cause(struct table *causes, const double *launches, struct gpu_duty *duty)
{
    static const double dearest_launch_us = 100;
    double pauses_us[PAUSE_KINDS] = {0}, most_us = 0;
    TABLE_EACH (struct cause, cause, causes) {
        if (cause->pause <= PAUSE_WAITING && cause->site.own_frame &&
            cause->idle_us < dearest_launch_us * launches[cause->site.own_frame])
            cause->pause = PAUSE_LAUNCHING;
        if ((pauses_us[cause->pause] += cause->idle_us) > pauses_us[duty->pause])
            duty->pause = (enum gpu_pause)cause->pause;
    }
    TABLE_EACH (const struct cause, cause, causes)
        if (cause->pause == duty->pause && cause->idle_us > most_us) {
            most_us = cause->idle_us;
            duty->site = cause->site;
        }
}

// Time spent starting up is no part of the steady work, wherever it falls.
static void find_cause(struct evidence *evidence, const struct steady *steady, struct gpu_duty *duty)
{
    AUTO(table_free) struct table doings = find_doings(evidence->analysis, steady);
    AUTO(table_free) struct table causes = TABLE_OF(struct cause, idle_us);
    AUTO(gpu_sites_free) struct gpu_sites sites = {evidence->analysis};
    bool has_nccl = false;
    AUTO(alloc_free) double *launches = count_launches(&sites, &has_nccl);
    double all_us = 0, starting_us = 0;
    TABLE_EACH (const struct doing, doing, &doings) {
        double idle_us = fmin(doing->idle_us, doing->steady_us);
        all_us += idle_us;
        if (steady->startups.of_stack[doing->stack]) {
            starting_us += idle_us;
            continue;
        }
        struct cause key = {gpu_site_of(&sites, doing->stack), pause_of(evidence, doing, has_nccl)};
        ((struct cause *)table_upsert(&causes, &key, NULL))->idle_us += idle_us;
    }
    choose_cause(&causes, launches, duty);
    duty->idle_s *= 1 - starting_us / fmax(all_us, 1);
}

// A reading is a mean, so one that reaches outside the steady time cannot be cut to fit.
static void measure_effort(const struct analysis *analysis, const struct steady *steady,
                           struct gpu_duty *duty)
{
    double parts_us[GPU_PARTS] = {0}, whole_us = 0;
    TABLE_EACH (const struct gpu_reading, reading, &analysis->profile->tables[ROW_GPU_READING]) {
        double end_us = (double)analysis->job.ranks[reading->rank].offset_us + (double)reading->time_us;
        struct gpu_stretch inside = {reading->uuid,
                                     fmax(end_us - (double)reading->effort_us, steady->span.start_us),
                                     fmin(end_us, steady->span.end_us)};
        if (gpu_covered_us_within(&steady->stretches, inside) < 0.98 * (double)reading->effort_us)
            continue;
        whole_us += (double)reading->effort_us;
        for (size_t part = 0; part < GPU_PARTS; part++)
            parts_us[part] += (double)reading->parts_us[part];
    }
    for (size_t part = 0; part < GPU_PARTS; part++)
        duty->percents[part] = cell_percent(parts_us[part], whole_us).number;
}

// A device also idles while it works for someone else.
static gpu_stretches find_own_stretches(struct evidence *evidence, const struct startups *startups)
{
    static const double most_starting_share = 0.25;
    AUTO(table_free) struct table shared = SET_OF(uint64_t);
    SHEET_EACH (gpu_row, device, evidence_gpus(evidence))
        if (device->other_processes > 0)
            table_insert(&shared, &device->key);
    gpu_stretches stretches = gpu_stretches_find(evidence->analysis);
    size_t kept = 0;
    VEC_EACH (each, &stretches)
        if (!table_find(&shared, &(uint64_t){each->uuid}) &&
            startups_us_within(startups, (struct when){each->start_us, each->end_us}) <=
                most_starting_share * (each->end_us - each->start_us))
            stretches.items[kept++] = *each;
    stretches.count = kept;
    return stretches;
}

// A device also idles while the thread that feeds it has no core.
struct gpu_duty gpu_duty_measure(struct evidence *evidence)
{
    struct gpu_duty duty = {.percents = {NAN, NAN, NAN, NAN, NAN, NAN}};
    if (!profile_count(evidence->analysis->profile, ROW_GPU_BUSY))
        return duty;
    struct steady steady = {.span.start_us = INFINITY, .startups = startups_find(evidence->analysis)};
    steady.stretches = find_own_stretches(evidence, &steady.startups);
    double span_us = 0, count = 0;
    VEC_EACH (each, &steady.stretches) {
        if (each > steady.stretches.items && each[-1].uuid == each->uuid)
            continue;
        struct gpu_stretch own = gpu_steady_stretch(&steady.stretches, each->uuid);
        steady.span =
            (struct gpu_stretch){own.uuid, fmin(steady.span.start_us, own.start_us),
                                 fmax(steady.span.end_us, own.end_us), steady.span.busy_us + own.busy_us};
        span_us += gpu_covered_us_within(&steady.stretches, own);
        count++;
    }
    if (count > 0) {
        duty.busy_s = steady.span.busy_us / count / 1e6;
        duty.idle_s = fmax(span_us / count / 1e6 - duty.busy_s - (evidence->wall_s - evidence->run_s), 0);
        duty.start_s = steady.span.start_us / 1e6;
        duty.end_s = steady.span.end_us / 1e6;
        find_cause(evidence, &steady, &duty);
        measure_effort(evidence->analysis, &steady, &duty);
    }
    for (int kind = 0; kind < STARTUP_KINDS; kind++)
        duty.startup_s[kind] = steady.startups.seconds[kind];
    duty.compiling_frame = steady.startups.compiling_frame;
    duty.compiler = steady.startups.compiler;
    vec_free(&steady.stretches);
    startups_free(&steady.startups);
    return duty;
}
