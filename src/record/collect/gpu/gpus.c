// The host's GPUs: which of them the job was given, and their rows.
#include "record/collect/gpu/gpus.h"

#include "core/alloc.h"
#include "record/collect/gpu/gauges.h"
#include "record/collect/gpu/holdings.h"
#include "record/collect/gpu/idle.h"
#include "record/collect/gpu/trace.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/devices/identity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// No job can have used a GPU sooner, and a shorter one pays nothing for them.
#define MONITOR_AFTER_NS (40 * NS_PER_MS)

// For the probes to report the work that was done before.
#define SETTLING_NS NS_PER_S
#define LEAST_STRETCH_NS (100 * NS_PER_MS)

struct gpus *gpus_new(void)
{
    return alloc_zeroed(1, sizeof(struct gpus));
}

void gpus_free(struct gpus **pointer)
{
    struct gpus *gpus = *pointer;
    monitor_stop(&gpus->monitor);
    VEC_EACH (gpu, &gpus->devices) {
        coverage_free(&(*gpu)->busy);
        free(*gpu);
    }
    free(gpus->monitor.trouble);
    vec_free(&gpus->devices);
    vec_free(&gpus->listed);
    vec_free(&gpus->placed_jobs);
    vec_free(&gpus->traces);
    vec_free(&gpus->holdings);
    alloc_free(pointer);
}

// A device keeps the UUID that it was first known by: CUDA does not tell whether it is a MIG instance.
struct live_gpu *gpus_find(struct gpus *gpus, struct profile *profile, const char *uuid)
{
    VEC_EACH (gpu, &gpus->devices)
        if (strcmp(uuid_digits((*gpu)->uuid), uuid_digits(uuid)) == 0)
            return *gpu;
    struct live_gpu *gpu = alloc_zeroed(1, sizeof *gpu);
    (void)snprintf(gpu->uuid, sizeof gpu->uuid, "%s", uuid);
    gpu->row.uuid = profile_intern(profile, uuid);
    VEC_PUSH(&gpus->devices, gpu);
    return gpu;
}

static void take_state(struct collector *collector, const struct device_state *state)
{
    struct gpus *gpus = collector->gpus;
    struct live_gpu *gpu = gpus_find(gpus, collector->profile, state->device.uuid);
    if (!gpus->is_listed) {
        VEC_PUSH(&gpus->listed, state->device);
        gpus->is_listed = gpus->listed.count == state->device_count;
        gpu->row.name = profile_intern(collector->profile, state->device.name);
        gpu->row.number = state->device.number + 1;
        gpu->row.power_limit_mw = state->power_limit_mw == UINT32_MAX ? 0 : state->power_limit_mw;
        gpu->row.memory_bytes =
            state->total_bytes == UNKNOWN_BYTES ? gpu->row.memory_bytes : state->total_bytes;
    }
    gauges_add(collector, gpu, state);
}

// By the variables that the job was started with. What its processes see in the end, their probes tell.
static void place_job(struct gpus *gpus, struct job *job)
{
    VEC_EACH (id, &gpus->placed_jobs)
        if (*id == job->id)
            return;
    AUTO(buffer_free) struct buffer environment = {0};
    if (!proc_read_whole(job->pid, 0, "environ", &environment) || !environment.size)
        return;
    VEC_PUSH(&gpus->placed_jobs, job->id);
    AUTO(alloc_free) bool *is_visible = alloc_zeroed(gpus->listed.count, sizeof *is_visible);
    devices_mark_visible(gpus->listed.items, gpus->listed.count,
                         proc_variable(&environment, "CUDA_VISIBLE_DEVICES"),
                         proc_variable(&environment, "CUDA_DEVICE_ORDER"), is_visible);
    for (size_t i = 0; i < gpus->listed.count; i++)
        gpus_find(gpus, job->recording.profile, gpus->listed.items[i].uuid)->is_given |= is_visible[i];
}

void gpus_poll(struct collector *collector, uint64_t now_ns)
{
    struct gpus *gpus = collector->gpus;
    if (!gpus->monitor.heard_ns && now_ns > collector->survey.start.ns + MONITOR_AFTER_NS)
        monitor_start(&gpus->monitor);
    VEC_EACH (trace, &gpus->traces)
        gpu_trace_poll(*trace, now_ns);
    for (struct device_state state; monitor_receive(&gpus->monitor, &state);)
        take_state(collector, &state);
    VEC_EACH (job, &collector->jobs)
        if (gpus->is_listed)
            place_job(gpus, *job);
}

static void write_device(struct job *job, struct live_gpu *gpu, uint64_t settled_ns)
{
    if (memcmp(&gpu->row, &gpu->written_row, sizeof gpu->row) != 0) {
        struct gpu row = gpu->written_row = gpu->row;
        row.rank = job->recording.rank;
        recording_write(&job->recording, ROW_GPU, &row);
    }
    gauges_write(job, gpu);
    coverage_settle(&gpu->busy, settled_ns,
                    MAX(job->recording.slice_start_us * NS_PER_US / 100, LEAST_STRETCH_NS));
    for (struct stretch news; coverage_next_news(&gpu->busy, &news);) {
        uint64_t start_us = job_time_us(job, news.start_ns), end_us = job_time_us(job, news.end_ns);
        recording_write(&job->recording, ROW_GPU_BUSY,
                        &(struct gpu_busy){end_us, end_us - start_us, news.covered_ns, job->recording.rank,
                                           gpu->row.uuid});
    }
}

static void note_trouble(struct job *job, uint64_t now_ns, bool is_final)
{
    struct monitor *monitor = &job->collector->gpus->monitor;
    if (is_final && monitor->pid && now_ns > monitor->heard_ns + MONITOR_PATIENCE_NS)
        monitor->trouble = text_copy("the driver's library, NVML, stopped answering");
    if (monitor->trouble)
        recording_note(&job->recording, "GPU utilisation, memory and power", monitor->trouble, NULL, 0);
    text_free(&monitor->trouble);
}

// The first rank that is still running writes for the host.
void gpus_end_slice(struct job *job, uint64_t now_ns, bool is_last)
{
    struct gpus *gpus = job->collector->gpus;
    size_t running = 0;
    const struct job *first = NULL;
    VEC_EACH (each, &job->collector->jobs)
        if (!(*each)->is_finished && !running++)
            first = *each;
    bool is_final = is_last && running == 1;
    uint64_t settled_ns = is_final ? UINT64_MAX : since(SETTLING_NS, now_ns);

    VEC_EACH (trace, &gpus->traces)
        if ((*trace)->job == job && (*trace)->has_ended && !is_last)
            gpu_holdings_end_trace(*trace);
    gpu_holdings_end_slice(job, now_ns, is_last);

    size_t kept = 0;
    VEC_EACH (entry, &gpus->traces) {
        struct gpu_trace *trace = *entry;
        bool is_done = trace->job == job && (is_last || trace->has_ended);
        if (job == first || is_done)
            gpu_idle_settle(trace, is_done ? UINT64_MAX : settled_ns);
        if (trace->job == job)
            gpu_trace_end_slice(trace, now_ns, is_done);
        if (!is_done)
            gpus->traces.items[kept++] = trace;
    }
    gpus->traces.count = kept;
    if (job != first)
        return;
    VEC_EACH (gpu, &gpus->devices) {
        if (!(*gpu)->is_given && !(*gpu)->row.flags)
            continue;
        write_device(job, *gpu, settled_ns);
        if (is_final)
            gauges_finish(job, *gpu, now_ns);
    }
    note_trouble(job, now_ns, is_final);
}
