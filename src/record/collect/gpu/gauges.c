#include "record/collect/gpu/gauges.h"

#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/tasks/processes.h"

static bool lists_pid(const struct device_state *state, uint32_t pid)
{
    for (uint32_t i = 0; i < state->process_count; i++)
        if (state->processes[i].pid == pid)
            return true;
    return false;
}

// In a container NVML gives the host's pids. Then the job's processes are known only by their probes, and the
// entries of the list can be told apart only if all are theirs.
static bool share_out(struct collector *collector, struct live_gpu *gpu, const struct device_state *state)
{
    uint32_t unlisted = 0, strangers = 0;
    uint64_t own_bytes = 0, strangers_bytes = 0;
    bool is_known = true;
    VEC_EACH (trace, &collector->gpus->traces)
        unlisted += gpu_trace_uses(*trace, gpu) && !lists_pid(state, (*trace)->pid);
    for (const struct nvml_old_process *each = state->processes;
         each < state->processes + state->process_count; each++) {
        bool is_own = process_by_pid(collector, each->pid) != NULL;
        gpu->row.flags |= is_own ? GPU_USED : 0;
        strangers += !is_own;
        *(is_own ? &own_bytes : &strangers_bytes) += each->memory_bytes;
        is_known &= each->memory_bytes != UNKNOWN_BYTES;
    }
    if (strangers <= unlisted)
        own_bytes += strangers_bytes;
    struct gpu_reading *reading = &gpu->gauges.reading;
    // One of ours that is just starting or ending can pass for a stranger, but only at one poll.
    uint32_t others = (uint32_t)since(unlisted, strangers);
    reading->other_processes = MAX(reading->other_processes, MIN(others, gpu->others));
    gpu->others = others;
    is_known &= !unlisted || strangers <= unlisted;
    if (is_known)
        reading->job_memory_kib = MAX(reading->job_memory_kib, own_bytes / 1024);
    return is_known;
}

#define WIDEN(reading, low, high, value)                                       \
    ((reading)->low = (reading)->polls ? MIN((reading)->low, value) : (value), \
     (reading)->high = MAX((reading)->high, value))

// The counter of energy is not seen before the first poll or after the last, so the power stands in for it.
static uint64_t energy_mj_at(uint32_t power_mw, uint64_t span_ns)
{
    return power_mw == UINT32_MAX ? 0 : power_mw * (span_ns / NS_PER_US) / (NS_PER_S / NS_PER_US);
}

static void add_throttling(struct gpu_reading *reading, const struct device_state *state, uint64_t span_us)
{
    reading->throttle_reasons |= state->throttle_reasons & THROTTLE_ANY;
    reading->throttled_us += span_us;
    if (reading->known & GPU_KNOWS_CLOCK)
        reading->slowed_us += span_us * since(state->clock_mhz, state->top_clock_mhz) / state->top_clock_mhz;
}

static void add_effort(struct gpu_reading *reading, const struct effort *effort)
{
    double span_s = (double)effort->span_ns / NS_PER_S;
    reading->effort_us += effort->span_ns / NS_PER_US;
    for (size_t part = 0; part < GPU_PARTS; part++)
        reading->parts_us[part] += (uint64_t)(span_s * effort->percents[part] * 1e4);
    reading->pcie_kib += (uint64_t)(span_s * effort->pcie_bytes_per_s / 1024);
    reading->nvlink_kib += (uint64_t)(span_s * effort->nvlink_bytes_per_s / 1024);
}

// A poll stands for the time since the one before.
void gauges_add(struct collector *collector, struct live_gpu *gpu, const struct device_state *state)
{
    struct gauges *gauges = &gpu->gauges;
    struct gpu_reading *reading = &gauges->reading;
    // The first reading can be older than the collector, and with no weight its means would be zero.
    uint64_t span_ns = since(MAX(gauges->end_ns, collector->survey.start.ns), state->time_ns) ?: 1;
    bool has_energy = state->energy_mj != UINT64_MAX && gpu->energy_mj != UINT64_MAX;
    uint64_t energy_mj =
        gauges->end_ns ? since(gpu->energy_mj, state->energy_mj) : energy_mj_at(state->power_mw, span_ns);
    if (!reading->polls)
        *gauges = (struct gauges){.start_ns = state->time_ns - span_ns, .reading.known = UINT32_MAX};
    gauges->end_ns = state->time_ns;
    gpu->energy_mj = state->energy_mj;
    gpu->power_mw = state->power_mw;

    bool knows_owners = state->process_count != UINT32_MAX && share_out(collector, gpu, state);
    reading->known &= (state->percent <= 100 ? GPU_KNOWS_UTILISATION : 0) |
                      (state->used_bytes != UNKNOWN_BYTES ? GPU_KNOWS_MEMORY : 0) |
                      (state->power_mw != UINT32_MAX ? GPU_KNOWS_POWER : 0) |
                      (has_energy ? GPU_KNOWS_ENERGY : 0) |
                      (state->throttle_reasons != UINT64_MAX ? GPU_KNOWS_THROTTLING : 0) |
                      (MAX(state->clock_mhz, state->top_clock_mhz) != UINT32_MAX ? GPU_KNOWS_CLOCK : 0) |
                      (knows_owners ? GPU_KNOWS_OWNERS : 0);
    if (reading->known & GPU_KNOWS_UTILISATION) {
        WIDEN(reading, percent_min, percent_max, state->percent);
        gauges->percent_ns += (double)state->percent * (double)span_ns;
    }
    if (reading->known & GPU_KNOWS_MEMORY) {
        WIDEN(reading, memory_min_kib, memory_max_kib, state->used_bytes / 1024);
        gauges->memory_kib_ns += (double)state->used_bytes / 1024 * (double)span_ns;
    }
    if (reading->known & GPU_KNOWS_POWER) {
        WIDEN(reading, power_min_mw, power_max_mw, state->power_mw);
        gauges->power_mw_ns += (double)state->power_mw * (double)span_ns;
    }
    if (reading->known & GPU_KNOWS_ENERGY)
        reading->energy_mj += energy_mj;
    if (reading->known & GPU_KNOWS_THROTTLING && state->throttle_reasons & THROTTLE_ANY)
        add_throttling(reading, state, span_ns / NS_PER_US);
    add_effort(reading, &state->effort);
    reading->polls++;
}

void gauges_write(struct job *job, struct live_gpu *gpu)
{
    struct gauges *gauges = &gpu->gauges;
    struct gpu_reading *reading = &gauges->reading;
    if (!reading->polls)
        return;
    double span_ns = (double)MAX(gauges->end_ns - gauges->start_ns, 1);
    reading->time_us = job_time_us(job, gauges->end_ns);
    reading->span_us = reading->time_us - job_time_us(job, gauges->start_ns);
    reading->permille_mean = (uint32_t)(10 * gauges->percent_ns / span_ns + 0.5);
    reading->memory_mean_kib = (uint64_t)(gauges->memory_kib_ns / span_ns + 0.5);
    reading->power_mean_mw = (uint32_t)(gauges->power_mw_ns / span_ns + 0.5);
    reading->rank = job->recording.rank;
    reading->uuid = gpu->row.uuid;
    recording_write(&job->recording, ROW_GPU_READING, reading);
    reading->polls = 0;
}

void gauges_finish(struct job *job, struct live_gpu *gpu, uint64_t now_ns)
{
    uint64_t unseen_ns = since(gpu->gauges.end_ns, now_ns);
    if (!gpu->gauges.end_ns || gpu->energy_mj == UINT64_MAX || unseen_ns > MONITOR_PATIENCE_NS)
        return;
    recording_write(&job->recording, ROW_GPU_READING,
                    &(struct gpu_reading){.time_us = job_time_us(job, gpu->gauges.end_ns),
                                          .energy_mj = energy_mj_at(gpu->power_mw, unseen_ns),
                                          .known = GPU_KNOWS_ENERGY,
                                          .rank = job->recording.rank,
                                          .uuid = gpu->row.uuid});
}
