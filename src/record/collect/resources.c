// No one count covers a whole tree. A process's counts take in those of the children that it waits for, but
// not of orphans, nor of children that it lets go unwaited; and a process's own count is seen only if it has
// an agent or lives through a poll. Both are lower bounds, so each total is the highest that has been seen.
#include "record/collect/resources.h"

#include "record/collect/memory/memory.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/tasks/footprint.h"
#include "record/collect/tasks/processes.h"
#include "record/collect/tasks/unwaited.h"

#include <string.h>

// The kernel counts a write when it dirties a page, and a cancelled write when a dirty page is deleted,
// whoever dirtied it (proc_pid_io(5)). So only what the job has written by then is taken off.
static void keep_writes(struct resources *resources, const struct consumption *before)
{
    const uint64_t *total = resources->total.of;
    resources->kept_bytes =
        since(total[USED_CANCELLED_BYTES] - before->of[USED_CANCELLED_BYTES],
              resources->kept_bytes + total[USED_DISK_WRITTEN_BYTES] - before->of[USED_DISK_WRITTEN_BYTES]);
}

static void raise_totals(struct job *job, struct consumption sum)
{
    struct resources *resources = &job->resources;
    uint64_t own_cpu_ns = resources->ended_cpu_ns;
    consumption_add(&sum, &resources->escaped);
    VEC_EACH (process, &job->processes) {
        if (!(*process)->end_ns && !(*process)->is_foreign) {
            consumption_add(&sum, &(*process)->usage);
            own_cpu_ns += (*process)->cpu_ns;
        }
    }
    sum.of[USED_CPU_US] = MAX(sum.of[USED_CPU_US], own_cpu_ns / NS_PER_US);
    sum.of[USED_SWITCHES] = MAX(sum.of[USED_SWITCHES], job->has_outcome ? 0 : resources->turns);
    for (int kind = 0; kind < USAGE_KINDS; kind++)
        sum.of[kind] = since(resources->agents.of[kind], sum.of[kind]);
    struct consumption before = resources->total;
    consumption_raise(&resources->total, &sum);
    keep_writes(resources, &before);
}

void resources_add_poll(struct job *job, uint64_t now_ns)
{
    struct resources *resources = &job->resources;
    uint64_t elapsed_ns = since(resources->polled_ns, now_ns);
    resources->polled_ns = now_ns;
    unwaited_settle(job);
    raise_totals(job, (struct consumption){0});

    struct reading *slice = &resources->slice;
    uint32_t threads = 0;
    VEC_EACH (process, &job->processes)
        threads += (*process)->end_ns || (*process)->is_foreign ? 0 : (*process)->stat.threads;
    slice->threads = MAX(slice->threads, threads);
    slice->machine_used_kib = MAX(slice->machine_used_kib, job->survey->machine_used_kib);

    uint64_t kib = memory_poll(job, footprint_kib(job), now_ns);
    if (!kib)
        return;
    slice->memory_min_kib = slice->memory_min_kib ? MIN(slice->memory_min_kib, kib) : kib;
    slice->memory_max_kib = MAX(slice->memory_max_kib, kib);
    resources->memory_kib_ns += (double)kib * (double)elapsed_ns;
    resources->memory_ns += (double)elapsed_ns;
}

void resources_process_exits(struct live_process *process, const struct exit_record *record,
                             uint64_t children_cpu_ns)
{
    if (process->job->channel.damaged_blocks || !memchr(record->io, 0, sizeof record->io))
        return;
    struct consumption usage = {
        {[USED_CPU_US] = (process->cpu_ns + children_cpu_ns) / NS_PER_US,
         [USED_SYSTEM_US] = MIN(record->system_ns, process->cpu_ns + children_cpu_ns) / NS_PER_US,
         [USED_MINOR_FAULTS] = record->minor_faults,
         [USED_MAJOR_FAULTS] = record->major_faults,
         [USED_SWITCHES] = record->preemptions + record->times_blocked,
         [USED_PREEMPTIONS] = record->preemptions}};
    consumption_parse_io(record->io, &usage);
    // The read of that text is not in it, but will be in the counts of whoever waits for the process.
    struct consumption reading = {
        {[USED_READ_BYTES] = strlen(record->io), [USED_IO_CALLS] = *record->io != 0}};
    consumption_add(&usage, &reading);
    consumption_add(&process->job->resources.agents, &reading);
    process->at_exit = (struct exit_counts){true, usage, record->children_faults};
}

void resources_process_ends(struct live_process *process)
{
    struct job *job = process->job;
    if (process->is_foreign)
        return;
    job->resources.ended_cpu_ns += process->cpu_ns;
    job->resources.uncounted_kib += process->counted.share_kib;
    consumption_raise(&process->usage, &process->at_exit.usage);
    uint64_t *cpu_us = &process->usage.of[USED_CPU_US];
    *cpu_us = MAX(*cpu_us, process->cpu_ns / NS_PER_US + process->stat.children_cpu_us);

    uint32_t parent = process->stat.parent_pid;
    bool is_orphan = process->was_born_orphan || parent != process->parent_pid;
    if (process->pid == job->pid)
        return;
    if (is_orphan && !process_by_pid(job->collector, parent))
        consumption_add(&job->resources.escaped, &process->usage);
    else
        unwaited_add(process);
}

void resources_add_outcome(struct job *job)
{
    raise_totals(job, job->outcome.usage);
}

// The kernel brings a running thread's time up to date on each tick, and polls fall between ticks. So a slice
// can seem to hold a little more than its busy threads had time for. That belongs to the next.
static uint64_t plausible_cpu_us(const struct job *job, uint64_t cpu_us, uint64_t span_us)
{
    uint64_t limit_percent = profile_rank(job->recording.profile, job->recording.rank)->cpu_limit_percent;
    uint64_t most_cores = MIN(job->resources.slice.threads, (limit_percent + 99) / 100);
    uint64_t cores = MIN(cpu_us / MAX(span_us, 1), most_cores);
    uint64_t lag_us = (cores == most_cores ? 2 : 1) * job->sampling->tick_ns / NS_PER_US;
    return cpu_us <= cores * (span_us + lag_us) ? cores * span_us : cpu_us;
}

void resources_write_slice(struct job *job, uint64_t now_ns, bool is_last)
{
    struct resources *resources = &job->resources;
    struct reading *slice = &resources->slice;
    slice->rank = job->recording.rank;
    slice->time_us = job_time_us(job, now_ns);
    slice->span_us = since(job->recording.slice_start_us, slice->time_us);
    if (resources->memory_ns > 0)
        slice->memory_mean_kib = (uint64_t)(resources->memory_kib_ns / resources->memory_ns + 0.5);

    struct consumption used;
    for (int kind = 0; kind < USAGE_KINDS; kind++)
        used.of[kind] = resources->total.of[kind] - resources->written.of[kind];
    used.of[USED_DISK_WRITTEN_BYTES] =
        since(resources->written.of[USED_DISK_WRITTEN_BYTES], resources->kept_bytes);
    if (!is_last)
        used.of[USED_CPU_US] = plausible_cpu_us(job, used.of[USED_CPU_US], slice->span_us);
    used.of[USED_SYSTEM_US] = MIN(used.of[USED_SYSTEM_US], used.of[USED_CPU_US]);
    consumption_add(&resources->written, &used);

    slice->user_us = used.of[USED_CPU_US] - used.of[USED_SYSTEM_US];
    slice->system_us = used.of[USED_SYSTEM_US];
    slice->minor_faults = used.of[USED_MINOR_FAULTS];
    slice->major_faults = used.of[USED_MAJOR_FAULTS];
    slice->read_bytes = used.of[USED_READ_BYTES];
    slice->written_bytes = used.of[USED_WRITTEN_BYTES];
    slice->disk_read_bytes = used.of[USED_DISK_READ_BYTES];
    slice->disk_written_bytes = used.of[USED_DISK_WRITTEN_BYTES];
    slice->io_calls = used.of[USED_IO_CALLS];
    slice->switches = used.of[USED_SWITCHES];
    recording_write(&job->recording, ROW_READING, slice);
    *slice = (struct reading){0};
    resources->memory_kib_ns = resources->memory_ns = 0;
}

void resources_describe_end(const struct job *job, struct end *end)
{
    const uint64_t *total = job->resources.total.of;
    // The highest CPU time that was seen may be a record's, so after damage only the kernel's is believed.
    bool doubts_records = job->has_outcome && job->channel.damaged_blocks;
    const uint64_t *cpu = doubts_records ? job->outcome.usage.of : total;
    end->system_us = MIN(cpu[USED_SYSTEM_US], cpu[USED_CPU_US]);
    end->user_us = cpu[USED_CPU_US] - end->system_us;
    end->peak_kib = job->resources.has_aliases ? job->resources.largest_kib : job->outcome.peak_kib;
    end->read_bytes = total[USED_READ_BYTES];
    end->written_bytes = total[USED_WRITTEN_BYTES];
    end->disk_read_bytes = total[USED_DISK_READ_BYTES];
    end->disk_written_bytes = job->resources.kept_bytes;
    end->io_calls = total[USED_IO_CALLS];
    end->minor_faults = total[USED_MINOR_FAULTS];
    end->major_faults = total[USED_MAJOR_FAULTS];
    end->involuntary_switches =
        job->outcome.involuntary_switches + job->resources.escaped.of[USED_PREEMPTIONS];
    end->voluntary_switches = since(end->involuntary_switches, total[USED_SWITCHES]);
}
