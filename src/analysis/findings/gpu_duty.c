#include "analysis/findings/gpu_duty.h"

#include "analysis/findings/evidence.h"
#include "analysis/gpu/stretches.h"
#include "core/alloc.h"
#include "core/match.h"

// What one thread did at one stack.
struct doing {
    uint32_t thread, stack;
    uint64_t state;
    double idle_us, steady_us;
};

// The profile does not say when a thread was at a stack while its GPUs idled. But no more of that can fall in
// the steady time than its samples do.
static struct table find_doings(const struct analysis *analysis, struct gpu_stretch steady)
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
        if (doing && !sample->event && end_us > steady.start_us &&
            end_us - (double)sample->weight < steady.end_us)
            doing->steady_us += (double)sample->weight;
    }
    return doings;
}

static bool is_importing(const struct profile *profile, uint32_t stack)
{
    for (; stack; stack = profile_stack(profile, stack)->parent)
        if (profile_function(profile, stack_tip(profile, stack)->function)->flags & FUNCTION_IMPORT)
            return true;
    return false;
}

static bool allocates_on_gpu(const struct profile *profile, uint32_t stack)
{
    for (; stack; stack = profile_stack(profile, stack)->parent)
        if (fits_pattern(function_name(profile, stack_tip(profile, stack)->function),
                         "@(cudaMalloc*|cudaHostAlloc|cudaFree*|cuMem*Alloc*|cuMemFree*)"))
            return true;
    return false;
}

static enum gpu_pause pause_of(struct evidence *evidence, const struct doing *doing)
{
    enum activity activity = evidence_activities(evidence)->stacks[doing->stack].kind;
    if (activity == ACTIVITY_MPI)
        return PAUSE_MPI;
    if (allocates_on_gpu(evidence->analysis->profile, doing->stack))
        return PAUSE_ALLOCATING;
    return doing->state == STATE_RUNNING && activity != ACTIVITY_TRANSFER ? PAUSE_COMPUTING : PAUSE_WAITING;
}

struct cause {
    struct site site;
    uint64_t pause;
    double idle_us;
};

// Time spent importing is no part of the steady work, wherever it falls.
static void find_cause(struct evidence *evidence, struct gpu_stretch steady, struct gpu_duty *duty)
{
    const struct analysis *analysis = evidence->analysis;
    AUTO(table_free) struct table doings = find_doings(analysis, steady);
    AUTO(table_free) struct table causes = TABLE_OF(struct cause, idle_us);
    AUTO(alloc_free) struct site *sites = sites_find(analysis);
    double all_us = 0, importing_us = 0, most_us = 0;
    TABLE_EACH (const struct doing, doing, &doings) {
        double idle_us = fmin(doing->idle_us, doing->steady_us);
        all_us += idle_us;
        if (is_importing(analysis->profile, doing->stack)) {
            importing_us += idle_us;
            continue;
        }
        struct cause key = {{.own_frame = sites[doing->stack].own_frame, sites[doing->stack].function},
                            pause_of(evidence, doing)};
        struct cause *cause = table_upsert(&causes, &key, NULL);
        cause->idle_us += idle_us;
        if (cause->idle_us > most_us) {
            most_us = cause->idle_us;
            duty->site = cause->site;
            duty->pause = (enum gpu_pause)cause->pause;
        }
    }
    duty->idle_s *= 1 - importing_us / fmax(all_us, 1);
}

// A device also idles while the thread that feeds it has no core, or while it works for someone else.
struct gpu_duty gpu_duty_measure(struct evidence *evidence)
{
    const struct sheet *devices = evidence_gpus(evidence);
    AUTO(vec_free) gpu_stretches stretches = gpu_stretches_find(evidence->analysis);
    AUTO(table_free) struct table shared = SET_OF(uint64_t);
    SHEET_EACH (gpu_row, device, devices)
        if (device->other_processes > 0)
            table_insert(&shared, &device->key);
    struct gpu_stretch any = {.start_us = INFINITY};
    double span_us = 0, count = 0;
    VEC_EACH (each, &stretches) {
        uint64_t uuid = each->uuid;
        if ((each > stretches.items && each[-1].uuid == each->uuid) || table_find(&shared, &uuid))
            continue;
        struct gpu_stretch steady = gpu_steady_stretch(&stretches, each->uuid);
        any = (struct gpu_stretch){0, fmin(any.start_us, steady.start_us), fmax(any.end_us, steady.end_us),
                                   any.busy_us + steady.busy_us};
        span_us += steady.end_us - steady.start_us;
        count++;
    }
    if (count == 0)
        return (struct gpu_duty){0};
    struct gpu_duty duty = {any.busy_us / count / 1e6,
                            (span_us - any.busy_us) / count / 1e6 - (evidence->wall_s - evidence->run_s)};
    find_cause(evidence, any, &duty);
    return duty;
}
