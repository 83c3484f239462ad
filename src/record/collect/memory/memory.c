#include "record/collect/memory/memory.h"

#include "core/alloc.h"
#include "record/collect/memory/weighing.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/footprint.h"
#include "record/collect/tasks/threads.h"
#include "record/system/own_code.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_JOB_KIB = 8192, // a smaller one is not weighed
    GRAINS = 128,         // of the job's memory: see struct pagemap
    LEAST_RISE_KIB = 8192,
    LEAST_STEP_BYTES = 2 << 20,
    CREDIT_NS_PER_KIB = 50,
    STEADY_PAUSES = 10, // see budget_pause_ns
};

#define MOST_CREDIT_NS (30 * NS_PER_MS)
#define LEAST_CREDIT_NS (4 * NS_PER_MS)
#define STEADY_INTERVAL_NS (2 * NS_PER_S) // lines can change while their total does not

struct job_memory *memory_of_job(struct job *job)
{
    if (!job->memory) {
        job->memory = alloc_zeroed(1, sizeof *job->memory);
        job->memory->stacks = TABLE_OF(struct block_stack, stack);
    }
    return job->memory;
}

struct process_memory *memory_of_process(struct live_process *process)
{
    memory_of_job(process->job);
    return process->memory = process->memory ?: alloc_zeroed(1, sizeof *process->memory);
}

void memory_free_process(struct live_process *process)
{
    if (process->memory) {
        snapshot_free(&process->memory->weighed);
        touches_free(&process->memory->touches);
    }
    free(process->memory);
    process->memory = NULL;
}

void memory_free_job(struct job *job)
{
    struct job_memory *memory = job->memory;
    if (!memory)
        return;
    table_free(&memory->stacks);
    tmpfs_free(&memory->files);
    snapshot_free(&memory->latest);
    snapshot_free(&memory->written);
    snapshot_free(&memory->peak);
    free(memory);
    job->memory = NULL;
}

void memory_inherit(struct live_process *process, const struct live_process *parent)
{
    if (!parent->memory)
        return;
    struct process_memory *memory = memory_of_process(process);
    memory->slots = parent->memory->slots;
    memory->has_glibc_heap = parent->memory->has_glibc_heap;
    memory->touches.bytes = parent->memory->touches.bytes;
}

// As a shell is while it waits for its child. What the child of a fork holds changes with its relatives.
static bool is_as_weighed(const struct live_process *process)
{
    return process->memory && process->stat.has_execed &&
           process->memory->weighed_cpu_ns == process->cpu_ns &&
           process->memory->weighed_kib == process->private_kib + process->shared_kib;
}

// False if memory was freed meanwhile, so that the parts no longer make up the total.
static bool weigh_job(struct job *job, uint64_t kib, struct snapshot *snapshot)
{
    uint64_t lost_kib = 0;
    bool awaited_names = job->memory->awaits_names;
    job->memory->awaits_names = false;
    VEC_EACH (entry, &job->processes) {
        struct live_process *process = *entry;
        // The child of a vfork has no agent of its own yet, and its parent's memory.
        if (!holds_memory(process) || (!process->image && !process->stat.has_execed &&
                                       proc_have_same_memory(process->pid, process->parent_pid)))
            continue;
        if (awaited_names || !is_as_weighed(process))
            weighing_run(process, kib * 1024 / GRAINS);
        snapshot_merge(snapshot, &process->memory->weighed);
        uint64_t before_kib = process->private_kib + process->shared_kib;
        footprint_read_process(process);
        lost_kib += since(process->private_kib + process->shared_kib, before_kib);
    }
    return (double)lost_kib < (double)kib * SAME_PEAK;
}

// A host's ranks all start at once, so they share the credit that a job starts with. A small job keeps some
// of it for a larger peak.
static uint64_t most_credit_ns(const struct job *job, uint64_t kib)
{
    uint64_t credit_ns = MIN(MAX(kib * CREDIT_NS_PER_KIB, MOST_CREDIT_NS / 3), MOST_CREDIT_NS);
    return MAX(credit_ns / MAX(job->collector->jobs.count, 1), LEAST_CREDIT_NS);
}

// A kill may be near. A host's ranks share one limit.
static bool is_near_limit(const struct job *job)
{
    uint64_t kib = 0;
    VEC_EACH (rank, &job->collector->jobs)
        kib += (*rank)->memory ? (*rank)->memory->polled_kib : 0;
    return kib > profile_rank(job->recording.profile, job->recording.rank)->memory_limit_kib / 4 * 3;
}

// A new peak comes first. It is weighed even on debt, and the sooner the further it is above the last.
// Each is 1% higher, so few fit near the limit.
static bool is_due(const struct job *job, uint64_t kib, uint64_t now_ns)
{
    const struct job_memory *memory = job->memory;
    double bytes = (double)kib * 1024;
    uint64_t idle_ns = since(memory->weighed_ns, now_ns);
    double rise_bytes = bytes - memory->highest_bytes;
    uint64_t debt_ns = budget_debt_ns(&memory->weighings, memory->earning_ns);
    uint64_t credit_ns = most_credit_ns(job, kib);
    double least_step_bytes = debt_ns < credit_ns ? LEAST_STEP_BYTES : LEAST_RISE_KIB * 1024;
    double steps = MIN(rise_bytes / MAX(bytes * LEAST_CHANGE, least_step_bytes), 10);
    if (bytes > memory->highest_bytes * (1 + LEAST_CHANGE))
        return ((debt_ns < credit_ns || is_near_limit(job)) && rise_bytes >= LEAST_RISE_KIB * 1024) ||
               (double)idle_ns * steps >
                   (double)(budget_pause_ns(&memory->weighings) * job->collector->jobs.count);
    bool has_changed = fabs(bytes - snapshot_bytes(&memory->latest, ALL_KINDS)) > bytes * LEAST_CHANGE;
    // Below the peak, a weighing is only for the timeline.
    uint64_t pauses = has_changed ? MIN(2 * job->collector->jobs.count, STEADY_PAUSES) : STEADY_PAUSES;
    return debt_ns < credit_ns / 2 &&
           (memory->awaits_names || idle_ns > MAX(has_changed ? 0 : STEADY_INTERVAL_NS,
                                                  pauses * budget_pause_ns(&memory->weighings)));
}

static void place_workers(struct job *job)
{
    VEC_EACH (process, &job->processes) {
        if (!(*process)->memory || !(*process)->memory->touches.recent.count)
            continue;
        const struct live_thread *first = thread_find(*process, (*process)->pid);
        touches_place_workers(&(*process)->memory->touches, first ? first->place.stack : 0);
    }
}

uint64_t memory_poll(struct job *job, uint64_t processes_kib, uint64_t now_ns)
{
    if (!processes_kib)
        return 0;
    struct job_memory *memory = memory_of_job(job);
    tmpfs_poll(&memory->files, job, now_ns);
    uint64_t kib = processes_kib + memory->files.unmapped_bytes / 1024;
    uint64_t cpu_us = job->resources.total.of[USED_CPU_US];
    uint64_t elapsed_ns = since(memory->polled_ns ?: job->start_ns, now_ns);
    memory->earning_ns += MAX(elapsed_ns, since(memory->cpu_us, cpu_us) * NS_PER_US);
    // At this rate it would gain a tenth in a quarter of a second.
    memory->is_rising =
        kib > memory->polled_kib + LEAST_RISE_KIB && (double)kib * 1024 > memory->highest_bytes &&
        (double)(kib - memory->polled_kib) * 2.5 * NS_PER_S > (double)kib * (double)elapsed_ns;
    memory->polled_kib = kib;
    memory->polled_ns = now_ns;
    memory->cpu_us = cpu_us;
    if (is_near_limit(job))
        own_code_keep_resident();
    place_workers(job);
    if (!job->sampling->traces_memory || kib < LEAST_JOB_KIB || !is_due(job, kib, now_ns))
        return kib;

    budget_begin(&memory->weighings);
    AUTO(snapshot_free) struct snapshot snapshot = {job_time_us(job, now_ns)};
    if (weigh_job(job, processes_kib, &snapshot)) {
        snapshot_fit(&snapshot, (double)processes_kib * 1024);
        tmpfs_add_lines(&memory->files, job->recording.profile, &snapshot);
        snapshot_copy(&memory->latest, &snapshot);
        memory_offer_peak(memory, &snapshot);
    }
    memory->weighed_ns = now_ns;
    budget_end(&memory->weighings, memory->earning_ns);
    return kib;
}

uint64_t memory_mapped_data_kib(const struct live_process *process)
{
    if (!process->job->sampling->traces_memory)
        return process->shared_kib;
    // Weighing leaves out small files, of which there may be many.
    uint64_t binary_bytes = 0;
    VEC_EACH (mapping, &process->space.mappings)
        binary_bytes += mapping->end - mapping->start;
    uint32_t kinds = KIND_BIT(HOLDING_FILE) | KIND_BIT(HOLDING_SHARED);
    double weighed_bytes = process->memory ? snapshot_bytes(&process->memory->weighed, kinds) : 0;
    return MAX((uint64_t)weighed_bytes / 1024, since(binary_bytes / 1024, process->shared_kib));
}

bool memory_is_rising(const struct job *job)
{
    return job->memory && job->memory->is_rising && job->sampling->traces_memory;
}

void memory_end_slice(struct job *job, bool is_last)
{
    struct job_memory *memory = job->memory;
    if (!memory)
        return;
    if (snapshot_distance(&memory->latest, &memory->written) >
        snapshot_bytes(&memory->latest, ALL_KINDS) * LEAST_CHANGE) {
        snapshot_write(&memory->latest, &job->recording, 0, false);
        snapshot_copy(&memory->written, &memory->latest);
    }
    if (is_last) {
        memory_add_last_gain(job);
        memory_write_peak(job);
    }
}
