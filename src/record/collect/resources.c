// No one count covers a whole tree. A process's counts take in those of the children that it waits for, but
// not of orphans, nor of children that it lets go unwaited; and a process's own count is seen only if it has
// an agent or lives through a poll. Both are lower bounds, so each total is the highest that has been seen.
#include "record/collect/resources.h"

#include "record/collect/tasks/footprint.h"
#include "record/collect/tasks/processes.h"

static void add_usage(struct consumption *sum, const struct consumption *more)
{
    for (int kind = 0; kind < USAGE_KINDS; kind++)
        sum->of[kind] += more->of[kind];
}

static void raise_totals(struct job *job, struct consumption sum)
{
    struct resources *resources = &job->resources;
    uint64_t own_cpu_ns = resources->ended_cpu_ns;
    add_usage(&sum, &resources->escaped);
    VEC_EACH (process, &job->processes) {
        if (!(*process)->end_ns && !(*process)->is_foreign) {
            add_usage(&sum, &(*process)->usage);
            own_cpu_ns += (*process)->cpu_ns;
        }
    }
    sum.of[USED_CPU_US] = MAX(sum.of[USED_CPU_US], own_cpu_ns / NS_PER_US);
    sum.of[USED_SWITCHES] = MAX(sum.of[USED_SWITCHES], job->has_outcome ? 0 : resources->turns);
    for (int kind = 0; kind < USAGE_KINDS; kind++)
        resources->total.of[kind] = MAX(resources->total.of[kind], sum.of[kind]);
}

void resources_add_poll(struct job *job, uint64_t now_ns)
{
    struct resources *resources = &job->resources;
    uint64_t elapsed_ns = since(resources->polled_ns, now_ns);
    resources->polled_ns = now_ns;
    raise_totals(job, (struct consumption){0});

    struct reading *slice = &resources->slice;
    uint32_t threads = 0;
    VEC_EACH (process, &job->processes)
        threads += (*process)->end_ns || (*process)->is_foreign ? 0 : (*process)->stat.threads;
    slice->threads = MAX(slice->threads, threads);
    slice->machine_used_kib = MAX(slice->machine_used_kib, job->collector->machine_used_kib);

    uint64_t kib = footprint_kib(job, elapsed_ns);
    if (!kib)
        return;
    slice->memory_min_kib = slice->memory_min_kib ? MIN(slice->memory_min_kib, kib) : kib;
    slice->memory_max_kib = MAX(slice->memory_max_kib, kib);
    resources->memory_kib_ns += (double)kib * (double)elapsed_ns;
    resources->memory_ns += (double)elapsed_ns;
}

void resources_process_ends(struct live_process *process)
{
    struct job *job = process->job;
    if (process->is_foreign)
        return;
    job->resources.ended_cpu_ns += process->cpu_ns;
    job->resources.uncounted_kib += process->counted.share_kib;
    uint64_t *cpu_us = &process->usage.of[USED_CPU_US];
    *cpu_us = MAX(*cpu_us, process->cpu_ns / NS_PER_US + process->stat.children_cpu_us);

    uint32_t parent = process->stat.parent_pid;
    bool is_orphan = process->was_born_orphan || parent != process->parent_pid;
    if (process->pid != job->pid && is_orphan && !process_by_pid(job->collector, parent))
        add_usage(&job->resources.escaped, &process->usage);
}

void resources_add_outcome(struct job *job)
{
    raise_totals(job, job->outcome.usage);
}

// The kernel brings a running thread's time up to date on each tick, so a slice can seem to hold a little
// more than its threads had time for. That belongs to the next.
static uint64_t plausible_cpu_us(const struct job *job, uint64_t cpu_us, uint64_t span_us)
{
    uint64_t limit_percent = profile_rank(job->collector->profile, job->recording.rank)->cpu_limit_percent;
    uint64_t cores = MIN(job->resources.slice.threads, (limit_percent + 99) / 100);
    uint64_t tick_us = job->collector->settings.tick_ns / NS_PER_US;
    return cpu_us <= cores * (span_us + 2 * tick_us) ? MIN(cpu_us, cores * span_us) : cpu_us;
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
    if (!is_last)
        used.of[USED_CPU_US] = plausible_cpu_us(job, used.of[USED_CPU_US], slice->span_us);
    used.of[USED_SYSTEM_US] = MIN(used.of[USED_SYSTEM_US], used.of[USED_CPU_US]);
    add_usage(&resources->written, &used);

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
    end->peak_kib = job->outcome.peak_kib;
    end->read_bytes = total[USED_READ_BYTES];
    end->written_bytes = total[USED_WRITTEN_BYTES];
    end->disk_read_bytes = total[USED_DISK_READ_BYTES];
    end->disk_written_bytes = total[USED_DISK_WRITTEN_BYTES];
    end->io_calls = total[USED_IO_CALLS];
    end->minor_faults = total[USED_MINOR_FAULTS];
    end->major_faults = total[USED_MAJOR_FAULTS];
    end->involuntary_switches = job->outcome.involuntary_switches;
    end->voluntary_switches = since(end->involuntary_switches, total[USED_SWITCHES]);
}
