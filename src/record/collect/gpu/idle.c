#include "record/collect/gpu/idle.h"

#include "base/hash.h"
#include "record/collect/gpu/gpus.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/threads.h"

enum { MOST_SIGHTINGS = 1 << 15 };

// While a GPU has no work, or one long kernel, nothing is judged. One of each two then stands for both.
static void thin_out(struct gpu_trace *trace)
{
    struct sighting *all = trace->sightings.items;
    trace->sightings.count /= 2;
    for (size_t i = 0; i < trace->sightings.count; i++) {
        const struct sighting *pair = &all[2 * i];
        uint64_t weight_ns = pair[0].weight_ns + pair[1].weight_ns;
        all[i] = pair[hash_mix(pair->time_ns, 0) % MAX(weight_ns, 1) >= pair->weight_ns];
        all[i].weight_ns = weight_ns;
    }
}

void gpu_idle_notice(struct live_thread *thread, struct place place, uint64_t time_ns, uint64_t weight_ns)
{
    struct gpu_trace *trace = thread->process->gpu_trace;
    if (trace->is_closed || !table_find(&trace->launchers, &thread->tid))
        return;
    if (trace->sightings.count == MOST_SIGHTINGS)
        thin_out(trace);
    VEC_PUSH(&trace->sightings,
             (struct sighting){time_ns, weight_ns, {thread_row(thread), place.stack, place.state}});
}

// Other threads that launch, such as a framework's, are blocked whenever they have nothing to do.
void gpu_idle_look(struct gpu_trace *trace, struct live_process *process, uint64_t now_ns)
{
    const uint32_t *tid = trace->launchers.count ? table_row(&trace->launchers, 0) : NULL;
    struct live_thread *thread = tid ? thread_find(process, *tid) : NULL;
    if (thread && !thread->end_ns && thread->wait.state != STATE_RUNNING && trace->looked_ns)
        gpu_idle_notice(thread, thread->wait, now_ns, since(trace->looked_ns, now_ns));
    trace->looked_ns = now_ns;
}

static bool was_idle(const struct gpu_trace *trace, uint64_t time_ns)
{
    bool has_begun = false;
    VEC_EACH (gpu, &trace->used) {
        struct coverage *busy = &(*gpu)->busy;
        if (coverage_holds(busy, time_ns))
            return false;
        has_begun |= busy->last_ns && busy->first_ns < time_ns;
    }
    return has_begun;
}

static void add_stay(struct gpu_trace *trace, const struct sighting *sighting)
{
    uint64_t time_us = job_time_us(trace->job, sighting->time_ns);
    struct idle_stay key = {sighting->place};
    if (allowance_is_left(&trace->idle_allowance))
        key.step = (uint32_t)(time_us / recording_slice_us(trace->job->recording.slice_start_us));
    bool is_new;
    struct idle_stay *stay = table_upsert(&trace->idle, &key, &is_new);
    stay->weight_us += sighting->weight_ns / NS_PER_US;
    // A sighting stands for the time that led up to it.
    uint64_t first_us = since(sighting->weight_ns / NS_PER_US, time_us);
    stay->first_us = is_new ? first_us : MIN(stay->first_us, first_us);
    stay->last_us = MAX(stay->last_us, time_us);
}

void gpu_idle_settle(struct gpu_trace *trace, uint64_t until_ns)
{
    uint64_t known_ns = 0;
    VEC_EACH (gpu, &trace->used)
        known_ns = MAX(known_ns, (*gpu)->busy.last_ns);
    size_t kept = 0;
    VEC_EACH (sighting, &trace->sightings) {
        if (sighting->time_ns >= MIN(until_ns, known_ns))
            trace->sightings.items[kept++] = *sighting;
        else if (was_idle(trace, sighting->time_ns))
            add_stay(trace, sighting);
    }
    trace->sightings.count = kept;
}

void gpu_idle_write(struct gpu_trace *trace, uint64_t now_us, bool is_last)
{
    if (!allowance_end_slice(&trace->idle_allowance, now_us, is_last))
        return;
    TABLE_EACH (const struct idle_stay, stay, &trace->idle) {
        struct gpu_idle row = {stay->place.thread, stay->place.stack, stay->place.state,
                               stay->weight_us,    stay->last_us,     stay->first_us};
        recording_write(&trace->job->recording, ROW_GPU_IDLE, &row);
    }
    trace->idle_allowance.spent_rows += trace->idle.count;
    table_clear(&trace->idle);
}
