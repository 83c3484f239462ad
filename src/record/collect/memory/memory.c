#include "record/collect/memory/memory.h"

#include "channel/blocks.h"
#include "core/alloc.h"
#include "record/collect/memory/weighing.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/footprint.h"
#include "record/collect/tasks/processes.h"
#include "record/collect/tasks/threads.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    LEAST_JOB_KIB = 8192, // a smaller one is not weighed
    GRAINS = 128,         // of the job's memory: see struct pagemap
    BUDGET_SHARE = 200,   // weighing gets one part in this of the job's CPU time, or of a core
    LEAST_RISE_KIB = 8192,
    MOST_REFUSALS = 64, // that are saved for one process
};

#define MOST_CREDIT_NS (30 * NS_PER_MS)
#define LEAST_CREDIT_NS (4 * NS_PER_MS)
#define STEADY_INTERVAL_NS (2 * NS_PER_S) // lines can change while their total does not
#define LEAST_CHANGE 0.01

// Of two snapshots whose totals differ by less, the peak is the one whose memory is still in use.
#define SAME_PEAK 0.03

struct job_memory *memory_of_job(struct job *job)
{
    if (!job->memory) {
        job->memory = alloc_zeroed(1, sizeof *job->memory);
        job->memory->stacks = TABLE_OF(struct block_stack, stack);
        job->memory->credit_ns = MOST_CREDIT_NS;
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

static void write_refusal(struct live_process *process, const struct block_stack_record *record,
                          uint32_t stack)
{
    struct refusal refusal = {job_time_us(process->job, record->record.time_ns), record->size,
                              record->limit_bytes == RLIM_INFINITY ? 0 : record->limit_bytes / 1024,
                              process_row(process), .stack = stack};
    if (process->memory->refusals++ < MOST_REFUSALS ||
        (process->memory->refusals & (process->memory->refusals - 1)) == 0)
        recording_write(&process->job->recording, ROW_REFUSAL, &refusal);
}

void memory_on_stack(struct live_process *process, const struct record *record)
{
    const struct block_stack_record *told = (const struct block_stack_record *)record;
    struct process_memory *memory = memory_of_process(process);
    AUTO(stack_memo_free) struct stack_memo memo = {0};
    size_t count = (record->size - sizeof *told) / sizeof told->frames[0], ours = 0;
    for (const struct mapping *at; ours < count && (at = space_find(&process->space, told->frames[ours]));)
        if (at->binary->is_ours)
            ours++;
        else
            break;
    uint32_t stack = stacks_define(&process->space, &memo, told->frames + ours, count - ours);
    ((struct block_stack *)table_upsert(&process->job->memory->stacks, &told->stack, NULL))->stack = stack;
    memory->slots = told->slots;
    memory->has_glibc_heap = told->has_glibc_heap;
    if (!told->address) {
        write_refusal(process, told, stack);
    } else if (told->size >= BLOCK_LARGE_BYTES) {
        memory->latest.address = told->address;
        memory->latest.size = told->size;
        memory->latest.seen_bytes = 0;
        memory->latest.was_weighed = false;
        memory->latest.stack = stack;
    }
}

void memory_on_faults(struct live_process *process, const struct sample_record *sample, size_t frame_count)
{
    struct live_thread *thread = thread_find(process, sample->record.tid);
    if (!thread)
        return;
    struct touch touch = {thread->sampled_place.stack, false, sample->touched.faults,
                          1024.0 * sample->touched.gained_kib};
    for (int kind = 0; kind < INTERPRETER_KINDS; kind++)
        touch.is_for_script |= process->space.interpreters[kind].is_known && thread->tid != process->pid;
    for (size_t i = 0; i < frame_count; i++)
        touch.is_for_script &= frame_tag(sample->frames[i]) != TAG_SCRIPT;
    touches_add(&memory_of_process(process)->touches, touch);
}

static bool holds_memory(const struct live_process *process)
{
    return !process->end_ns && !process->has_vanished && !process->is_foreign && !process->has_execed &&
           process->private_kib + process->shared_kib;
}

static double bytes_in_use(const struct snapshot *snapshot)
{
    return snapshot_bytes(snapshot, ~(KIND_BIT(HOLDING_FREED) | KIND_BIT(HOLDING_UNEXPLAINED)));
}

static void offer_peak(struct job_memory *memory, const struct snapshot *snapshot)
{
    double bytes = snapshot_bytes(snapshot, ALL_KINDS);
    memory->highest_bytes = MAX(memory->highest_bytes, bytes);
    double least_bytes = memory->highest_bytes * (1 - SAME_PEAK);
    if (bytes < least_bytes ||
        (snapshot_bytes(&memory->peak, ALL_KINDS) >= least_bytes &&
         bytes_in_use(snapshot) < bytes_in_use(&memory->peak) + bytes * LEAST_CHANGE / 4 &&
         !memory->peak_awaits_names))
        return;
    snapshot_copy(&memory->peak, snapshot);
    memory->peak_awaits_names = memory->awaits_names;
    memory->peak_is_written = false;
}

// The process's blocks are as it says, and all else is as it was last weighed.
void memory_on_peak(struct live_process *process, const struct record *record)
{
    const struct peak_record *told = (const struct peak_record *)record;
    struct job *job = process->job;
    struct process_memory *own = memory_of_process(process);
    AUTO(snapshot_free) struct snapshot part = {0}, whole = {job_time_us(job, record->time_ns)};
    for (const struct peak_line *line = told->lines; line < told->lines + PEAK_MOST_LINES; line++)
        snapshot_add(&part,
                     (struct holder){line == told->lines ? HOLDING_UNEXPLAINED
                                     : line->is_mapping  ? HOLDING_MAPPING
                                                         : HOLDING_HEAP,
                                     memory_stack(job->memory, line->stack)},
                     (double)line->resident_bytes, line == told->lines ? 0 : (double)line->allocated_bytes);
    double block_bytes = snapshot_bytes(&part, ALL_KINDS), peak_bytes = (double)told->peak_bytes;
    // It takes pages that were only read for resident ones. And its peak may be an earlier one.
    if (process->is_foreign || block_bytes > peak_bytes * 1.1 ||
        (double)told->lines[0].resident_bytes > peak_bytes / 20 ||
        peak_bytes >
            (double)profile_rank(job->recording.profile, job->recording.rank)->machine_memory_kib * 1024)
        return;
    TABLE_EACH (const struct held, line, &own->weighed.lines)
        if (!(KINDS_OF_BLOCKS & KIND_BIT(line->holder.kind)))
            snapshot_add(&part, line->holder, line->resident_bytes, line->allocated_bytes);
    double bytes = snapshot_bytes(&part, ALL_KINDS);
    snapshot_fit(&part, MIN(bytes, peak_bytes));
    snapshot_merge(&whole, &part);
    VEC_EACH (other, &job->processes)
        if (*other != process && holds_memory(*other) && !(*other)->is_exiting && (*other)->memory)
            snapshot_merge(&whole, &(*other)->memory->weighed);
    tmpfs_add_lines(&job->memory->files, job->recording.profile, &whole);
    offer_peak(job->memory, &whole);
}

// False if memory was freed meanwhile, so that the parts no longer make up the total.
static bool weigh_job(struct job *job, uint64_t kib, struct snapshot *snapshot)
{
    uint64_t lost_kib = 0;
    job->memory->awaits_names = false;
    VEC_EACH (entry, &job->processes) {
        struct live_process *process = *entry;
        // The child of a vfork has no agent of its own yet, and its parent's memory.
        if (!holds_memory(process) || (!process->image && !process->stat.has_execed &&
                                       proc_have_same_memory(process->pid, process->parent_pid)))
            continue;
        weighing_run(process, kib * 1024 / GRAINS);
        snapshot_merge(snapshot, &process->memory->weighed);
        uint64_t before_kib = process->private_kib + process->shared_kib;
        footprint_read_process(process);
        lost_kib += since(process->private_kib + process->shared_kib, before_kib);
    }
    return (double)lost_kib < (double)kib * SAME_PEAK;
}

// A host's ranks all start at once, so they share the credit that a job starts with.
static int64_t most_credit_ns(const struct job *job)
{
    return (int64_t)MAX(MOST_CREDIT_NS / MAX(job->collector->jobs.count, 1), LEAST_CREDIT_NS);
}

// A new peak comes first. One that is far above the last is weighed even on debt.
static bool is_due(const struct job *job, uint64_t kib, uint64_t now_ns)
{
    const struct job_memory *memory = job->memory;
    double bytes = (double)kib * 1024;
    uint64_t idle_ns = since(memory->weighed_ns, now_ns);
    if (bytes > memory->highest_bytes * (1 + LEAST_CHANGE))
        return memory->credit_ns > 0 ||
               (bytes > memory->highest_bytes * (1 + 10 * LEAST_CHANGE) &&
                idle_ns > BUDGET_SHARE / 10 * memory->cost_ns * job->collector->jobs.count);
    bool has_changed = fabs(bytes - snapshot_bytes(&memory->latest, ALL_KINDS)) > bytes * LEAST_CHANGE;
    return memory->credit_ns > most_credit_ns(job) / 2 &&
           (has_changed || memory->awaits_names ||
            idle_ns > MAX(STEADY_INTERVAL_NS, memory->cost_ns * 10 * BUDGET_SHARE));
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
    int64_t earned_ns = (int64_t)(MAX(elapsed_ns, since(memory->cpu_us, cpu_us) * NS_PER_US) / BUDGET_SHARE);
    memory->credit_ns = MIN(memory->credit_ns + earned_ns, most_credit_ns(job));
    // At this rate it would gain a tenth in a quarter of a second.
    memory->is_rising =
        kib > memory->polled_kib + LEAST_RISE_KIB && (double)kib * 1024 > memory->highest_bytes &&
        (double)(kib - memory->polled_kib) * 2.5 * NS_PER_S > (double)kib * (double)elapsed_ns;
    memory->polled_kib = kib;
    memory->polled_ns = now_ns;
    memory->cpu_us = cpu_us;
    place_workers(job);
    if (!job->sampling->traces_memory || kib < LEAST_JOB_KIB || !is_due(job, kib, now_ns))
        return kib;

    uint64_t before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    AUTO(snapshot_free) struct snapshot snapshot = {job_time_us(job, now_ns)};
    if (weigh_job(job, processes_kib, &snapshot)) {
        snapshot_fit(&snapshot, (double)processes_kib * 1024);
        tmpfs_add_lines(&memory->files, job->recording.profile, &snapshot);
        snapshot_copy(&memory->latest, &snapshot);
        offer_peak(memory, &snapshot);
    }
    memory->weighed_ns = now_ns;
    memory->cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    memory->credit_ns -= (int64_t)memory->cost_ns;
    return kib;
}

bool memory_is_rising(const struct job *job)
{
    return job->memory && job->memory->is_rising && job->sampling->traces_memory;
}

void memory_write_peak(struct job *job)
{
    struct job_memory *memory = job->memory;
    if (memory && !memory->peak_is_written)
        snapshot_write(&memory->peak, &job->recording, 0, true);
    if (memory)
        memory->peak_is_written = true;
}

// A process that is killed tells of no peak. What it gained since the last weighing is taken to have gone
// into its latest large block, as far as that had room.
static void add_last_gain(struct job *job)
{
    struct job_memory *memory = job->memory;
    const struct live_process *largest = NULL;
    VEC_EACH (process, &job->processes)
        if ((*process)->memory &&
            (!largest || (*process)->memory->weighed_kib > largest->memory->weighed_kib))
            largest = *process;
    if (!largest || job->end.ending == ENDING_EXIT)
        return;
    const struct process_memory *own = largest->memory;
    double gain = MIN((double)job->end.peak_kib * 1024 - memory->highest_bytes,
                      (double)since(own->latest.seen_bytes, own->latest.size));
    if (gain <= 0)
        return;
    AUTO(snapshot_free) struct snapshot snapshot = {0};
    snapshot_copy(&snapshot, &memory->latest);
    snapshot.time_us = job->end.wall_us;
    snapshot_add(&snapshot, (struct holder){HOLDING_HEAP, own->latest.stack}, gain,
                 own->latest.was_weighed ? 0 : (double)own->latest.size);
    offer_peak(memory, &snapshot);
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
        add_last_gain(job);
        memory_write_peak(job);
    }
}
