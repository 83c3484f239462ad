#include "record/collect/tasks/processes.h"

#include "core/alloc.h"
#include "record/collect/files/process_files.h"
#include "record/collect/memory/memory.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/outside/outside.h"
#include "record/collect/regions.h"
#include "record/collect/resources.h"
#include "record/collect/tallies.h"
#include "record/collect/tasks/threads.h"
#include "record/secrets/secrets.h"

#include <stdlib.h>

struct indexed_process {
    uint64_t number;
    struct live_process *process; // or null
};

void processes_open(struct collector *collector)
{
    collector->processes_by_pid = collector->processes_by_image = TABLE_OF(struct indexed_process, process);
}

static struct live_process *find(const struct table *index, uint64_t number)
{
    const struct indexed_process *entry = table_find(index, &number);
    return entry && entry->process && !entry->process->end_ns ? entry->process : NULL;
}

static void enter(struct table *index, uint64_t number, struct live_process *process)
{
    if (number)
        ((struct indexed_process *)table_upsert(index, &number, NULL))->process = process;
}

struct live_process *process_by_pid(struct collector *collector, uint32_t pid)
{
    return find(&collector->processes_by_pid, pid);
}

struct live_process *process_latest_by_pid(struct collector *collector, uint32_t pid)
{
    const struct indexed_process *entry = table_find(&collector->processes_by_pid, &(uint64_t){pid});
    return entry ? entry->process : NULL;
}

// Each job numbers its images from 1.
static uint64_t image_key(const struct job *job, uint32_t image)
{
    return image ? (uint64_t)job->id << 32 | image : 0;
}

struct live_process *process_by_image(const struct job *job, uint32_t image)
{
    return find(&job->collector->processes_by_image, image_key(job, image));
}

struct live_process *process_add(struct job *job, uint32_t pid, uint32_t parent_pid, uint64_t start_ns,
                                 bool is_foreign)
{
    struct live_process *process = alloc_zeroed(1, sizeof *process);
    *process = (struct live_process){.job = job,
                                     .pid = pid,
                                     .parent_pid = parent_pid,
                                     .start_ns = MAX(start_ns, job->start_ns),
                                     .space = {&job->collector->binaries, is_foreign ? 0 : pid, job->id},
                                     .is_foreign = is_foreign,
                                     .unsampled = UNSAMPLED_OTHER,
                                     .stat.parent_pid = parent_pid};
    VEC_PUSH(&job->processes, process);
    enter(&job->collector->processes_by_pid, process->space.pid, process);
    threads_open(process);
    regions_open(process);
    thread_add(process, pid, process->start_ns);
    return process;
}

void process_set_image(struct live_process *process, uint32_t image)
{
    files_gather(process, true); // the blocks of the image before will be used again
    enter(&process->job->collector->processes_by_image, image_key(process->job, process->image), NULL);
    enter(&process->job->collector->processes_by_image, image_key(process->job, image), process);
    process->image = image;
    process->unsampled = image ? SAMPLED : UNSAMPLED_OTHER;
    process->is_shadow = false;
    process->diagnoses = 0;
    process->is_watched = process->misses_system_time = process->space.is_closed = false;
    process->tap_error = 0;
    process->host_stack_pointer = 0;
}

void process_set_command(struct live_process *process, const char *arguments, size_t size)
{
    buffer_truncate(&process->command, 0);
    secrets_mask_command(arguments, size, &process->command);
}

uint32_t process_row(struct live_process *process)
{
    struct job *job = process->job;
    if (!process->row) {
        struct profile *profile = job->recording.profile;
        struct process row = {job_time_us(job, process->start_ns), job->recording.rank, process->pid,
                              process->parent_pid,
                              profile_intern_bytes(profile, process->command.bytes, process->command.size)};
        process->row = profile_define(profile, ROW_PROCESS, &row);
    }
    return process->row;
}

static enum unsampled_reason reason_unsampled(const struct live_process *process)
{
    bool has_slept = process->job->is_attached && process->cpu_ns == process->cpu_before_ns;
    return process->is_watched || has_slept ? SAMPLED : process->unsampled;
}

static void write_use(struct live_process *process, uint64_t now_ns)
{
    if (process->is_shadow ||
        (!process->end_ns && process->row && process->cpu_ns == process->written_cpu_ns))
        return;
    process->written_cpu_ns = process->cpu_ns;
    struct consumption usage = process->usage;
    consumption_raise(&usage, &process->at_exit.usage);
    struct process_use use = {
        .time_us = job_time_us(process->job, now_ns),
        .cpu_us = since(process->cpu_before_ns, process->cpu_ns) / NS_PER_US,
        .peak_kib = process->peak_kib,
        .process = process_row(process),
        .unsampled = reason_unsampled(process),
        .ended = process->end_ns != 0,
        .threads = process->threads_ever,
        .read_bytes = since(process->usage_before.of[USED_READ_BYTES], usage.of[USED_READ_BYTES]),
        .written_bytes = since(process->usage_before.of[USED_WRITTEN_BYTES], usage.of[USED_WRITTEN_BYTES]),
        .has_exited = process->at_exit.is_set};
    recording_write(&process->job->recording, ROW_PROCESS_USE, &use);
}

void process_write_use(struct live_process *process, uint64_t now_ns)
{
    write_use(process, now_ns);
    tallies_write(process, now_ns, false);
    VEC_EACH (thread, &process->threads)
        if (!(*thread)->end_ns)
            thread_write_use(*thread, now_ns);
}

static void end_image(struct live_process *process, uint64_t end_ns)
{
    process->end_ns = MAX(end_ns, process->start_ns + 1);
    uint64_t unseen_ns = 0;
    VEC_EACH (thread, &process->threads) {
        if ((*thread)->end_ns)
            continue;
        unseen_ns += (*thread)->sampled_ns;
        thread_end(*thread, process->end_ns, NULL);
    }
    // Of one that was killed, only its samples tell what it did since the last poll.
    if (!process->is_exiting)
        process->cpu_ns += unseen_ns;
    write_use(process, process->end_ns);
    tallies_write(process, process->end_ns, true);
    worker_wake(&process->space.binaries->worker); // from now on, its program can be overwritten
}

void process_end(struct live_process *process, uint64_t end_ns)
{
    end_image(process, end_ns);
    resources_process_ends(process);
    if (process->pid == process->job->pid && !process->is_foreign)
        process->job->root_end_ns = process->end_ns;
}

void process_set_last_cpu(struct live_process *process, uint64_t cpu_ns)
{
    struct live_thread *first = thread_find(process, process->pid);
    if (first && !first->end_ns && process->threads_ever == 1)
        first->sampled_ns = since(process->cpu_ns, cpu_ns);
    process->cpu_ns = MAX(process->cpu_ns, cpu_ns);
    process->is_exiting = true;
}

struct live_process *process_exec(struct live_process *process, uint64_t now_ns, uint64_t cpu_ns)
{
    struct live_thread *first = thread_find(process, process->pid);
    if (first)
        outside_forget(first);
    process->job->resources.uncounted_kib += process->counted.share_kib; // it shares no more with its parent
    if (!process->row && process->threads_ever == 1 && first && !first->end_ns) {
        process_set_image(process, 0);
        space_clear(&process->space);
        memory_free_process(process);
        first->name = 0;
        process->counted.is_set = process->has_execed = process->has_vanished = process->is_exiting = false;
        process->at_exit.is_set = false;
        process->peak_kib = process->aliased_kib = process->checked_kib = 0;
        return process;
    }

    // The kernel's accounts of the process and of its first thread go on across an exec.
    struct schedule schedule = first ? first->schedule : (struct schedule){0};
    uint64_t times_blocked = first ? first->times_blocked : 0;
    process_set_last_cpu(process, cpu_ns);
    if (first && !first->end_ns)
        schedule.running_ns += first->sampled_ns;
    end_image(process, now_ns);

    struct live_process *next = process_add(process->job, process->pid, process->parent_pid, now_ns, false);
    next->cpu_ns = next->cpu_before_ns = process->cpu_ns;
    next->usage = process->usage;
    next->stat.parent_pid = process->stat.parent_pid;
    next->threads.items[0]->schedule = schedule;
    next->threads.items[0]->times_blocked = times_blocked;
    return next;
}

static void process_free(struct live_process *process)
{
    threads_close(process);
    table_free(&process->regions);
    memory_free_process(process);
    proc_close(&process->stat_file);
    proc_close(&process->memory_file);
    proc_close(&process->io_file);
    space_clear(&process->space);
    buffer_free(&process->command);
    free(process);
}

static bool sweep_job(struct job *job, uint64_t now_ns)
{
    size_t kept = 0, before = job->processes.count;
    VEC_EACH (process, &job->processes) {
        if ((*process)->end_ns) {
            process_free(*process);
        } else {
            threads_sweep(*process, now_ns);
            job->processes.items[kept++] = *process;
        }
    }
    job->processes.count = kept;
    return kept < before;
}

void processes_sweep(struct collector *collector, uint64_t now_ns)
{
    bool freed_any = false;
    VEC_EACH (job, &collector->jobs)
        freed_any |= sweep_job(*job, now_ns);
    if (!freed_any)
        return;
    table_clear(&collector->processes_by_pid);
    table_clear(&collector->processes_by_image);
    VEC_EACH (job, &collector->jobs) {
        VEC_EACH (process, &(*job)->processes) {
            enter(&collector->processes_by_pid, (*process)->space.pid, *process);
            enter(&collector->processes_by_image, image_key(*job, (*process)->image), *process);
        }
    }
}
